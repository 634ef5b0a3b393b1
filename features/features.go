// Package features holds the specification: Gherkin features, in a folder for each area.
package features

import "embed"

// Files is the tree of feature files.
//
//go:embed */*.feature
var Files embed.FS

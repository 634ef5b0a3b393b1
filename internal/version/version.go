// Package version says which build is running.
package version

import "runtime/debug"

// stamped is set with -ldflags -X for release archives, which are not built by "go install".
var stamped string

// String is the release or pseudo-version of this build, or "devel" if it has neither.
func String() string {
	if stamped != "" {
		return stamped
	}
	const module = "github.com/olmconform/olmconform"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}

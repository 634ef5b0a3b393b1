package explore

import (
	"fmt"
	"maps"
	"slices"
)

// The two packages of every walk. The first may depend on the second.
const (
	lamp = "lamp"
	wick = "wick"
)

var packages = []string{lamp, wick}

const releasesPerPackage = 4

// release is a version of a package, as a row of bundle traits.
type release map[string]string

func versionAt(index int) string { return fmt.Sprintf("%d.0.0", index+1) }

// trait is a column, with the values that it takes. A value that is listed twice is twice as likely.
type trait struct {
	name   string
	values []string
}

// traitsOf lists what authors change from one release to the next. The names are few, so that they collide.
func traitsOf(pkg string) []trait {
	traits := []trait{
		{"crd fields", []string{"", "colour", "colour, weight"}},
		{"crd versions", []string{"", "", "v1, v2", "v2, v1"}},
		{"deployments", []string{pkg, pkg, pkg + ", " + pkg + "-helper"}},
		{"permissions", []string{"", "get configmaps", "list secrets", "get configmaps, list secrets"}},
		{"cluster permissions", []string{"", "", "list nodes", "get namespaces"}},
		{"ships", []string{"", "ConfigMap " + pkg, "Secret " + pkg + ", Service " + pkg, "ConfigMap " + pkg + ", PriorityClass " + pkg}},
		{"extras", []string{"", "yes"}},
		{"env", []string{"", "", "MODE=plain"}},
		{"deployment labels", []string{"", "", "tier=core"}},
		{"webhooks", []string{"", "", "", "validating"}},
	}
	if pkg == lamp {
		traits = append(traits, trait{"depends on", []string{"", "wick >=1.0.0", "wick >=1.0.0", "wick >=2.0.0"}})
	}
	return traits
}

var kindOf = map[string]string{lamp: "Lamp", wick: "Wick"}

// planReleases makes a package's history. Each release changes a few traits of the one before. The channel "fast" has
// them all, and "stable" the earlier ones.
func (m *model) planReleases(pkg string) []release {
	traits, lastStable := traitsOf(pkg), m.IntN(releasesPerPackage)
	current := release{"package": pkg, "provides": kindOf[pkg]}
	var all []release
	for i := range releasesPerPackage {
		for _, t := range traits {
			if i == 0 || m.chance(0.3) {
				current[t.name] = pick(m, t.values...)
			}
		}
		current["version"], current["channels"], current["skip range"] = versionAt(i), "stable, fast", ""
		if i > lastStable {
			current["channels"] = "fast"
		}
		if i > 0 {
			current["replaces"] = versionAt(i - 1)
		}
		if i > 1 && m.chance(0.2) {
			current["skip range"] = "<" + versionAt(i)
		}
		all = append(all, maps.Clone(current))
	}
	return all
}

// tableOf leaves out the columns that are empty.
func tableOf(releases ...release) [][]string {
	header := []string{"package", "version", "replaces", "skip range", "channels", "provides"}
	for _, t := range traitsOf(lamp) {
		header = append(header, t.name)
	}
	header = slices.DeleteFunc(header, func(column string) bool {
		return !slices.ContainsFunc(releases, func(r release) bool { return r[column] != "" })
	})
	table := [][]string{header}
	for _, r := range releases {
		row := make([]string, len(header))
		for i, column := range header {
			row[i] = r[column]
		}
		table = append(table, row)
	}
	return table
}

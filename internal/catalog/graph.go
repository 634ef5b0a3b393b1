package catalog

import (
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
)

// head returns the one entry that no other replaces or skips, provided that every other entry is
// either skipped or on the chain of replacements that leads to it.
func (p *Package) head(entries []ChannelEntry) (string, error) {
	replaces := map[string]string{}
	replaced, skipped := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		if _, twice := replaces[entry.Name]; twice || p.Bundles[entry.Name] == nil {
			return "", fmt.Errorf("entry %q is listed twice or has no bundle", entry.Name)
		}
		if entry.SkipRange != "" {
			if _, err := semver.ParseRange(entry.SkipRange); err != nil {
				return "", fmt.Errorf("entry %q: skipRange %q: %w", entry.Name, entry.SkipRange, err)
			}
		}
		replaces[entry.Name], replaced[entry.Replaces] = entry.Replaces, true
		for _, name := range entry.Skips {
			skipped[name] = true
		}
	}
	heads := namesWhere(entries, func(name string) bool { return !replaced[name] && !skipped[name] })
	if len(heads) == 0 {
		return "", fmt.Errorf("it has no head: its %d entries all are replaced or skipped", len(entries))
	}
	if len(heads) > 1 {
		return "", fmt.Errorf("nothing replaces or skips %q, so all but one of them are stranded", heads)
	}
	chain := map[string]bool{}
	for name := heads[0]; name != "" && !skipped[name]; name = replaces[name] {
		if chain[name] {
			return "", fmt.Errorf("its replacements form a cycle through %q", name)
		}
		chain[name] = true
	}
	if stranded := namesWhere(entries, func(name string) bool { return !chain[name] && !skipped[name] }); stranded != nil {
		return "", fmt.Errorf("%q are stranded: no upgrade leads from them to the head %q", stranded, heads[0])
	}
	return heads[0], nil
}

func namesWhere(entries []ChannelEntry, keep func(name string) bool) []string {
	var names []string
	for _, entry := range entries {
		if keep(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Package version says which build a program is.
package version

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

const module = "github.com/olmconform/olmconform"

// stamp finds what the Makefile passes with -X, since Go records no commit in a worktree or under
// -buildvcs=false. It is read from the recorded flags, which works for another program's file too.
var stamp = regexp.MustCompile(regexp.QuoteMeta(module) + `/internal/version\.(release|commit)=(\S+)`)

// String is the release and the commit of this build, as far as they are known, or else "devel".
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	// Under another project's "go test", the main module is theirs.
	if i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == module }); i >= 0 {
		info = &debug.BuildInfo{Main: *info.Deps[i]}
	}
	return cmp.Or(describe(info), "devel")
}

// OfProgram is String for the file of any Go program. It is "" if the file does not tell.
func OfProgram(path string) string {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return ""
	}
	return describe(info)
}

func describe(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	for _, match := range stamp.FindAllStringSubmatch(settings["-ldflags"], -1) {
		settings[match[1]] = match[2]
	}
	recorded := fmt.Sprintf("%.12s", settings["vcs.revision"])
	if settings["vcs.modified"] == "true" {
		recorded += "-dirty"
	}
	release := cmp.Or(settings["release"], strings.TrimPrefix(info.Main.Version, "(devel)"))
	commit := cmp.Or(settings["commit"], recorded)
	// A pseudo-version, or a release named by "git describe", has the commit in it.
	if release == "" || strings.Contains(release, strings.TrimSuffix(commit, "-dirty")) {
		return cmp.Or(release, commit)
	}
	return fmt.Sprintf("%s (%s)", release, commit)
}

package version

import (
	"runtime/debug"
	"testing"
)

func TestAVersionNamesItsCommit(t *testing.T) {
	const commit, x = "0123456789ab", "-s -X " + module + "/internal/version."
	for _, c := range []struct{ version, key, value, want string }{
		{"(devel)", "", "", ""},
		{"(devel)", "vcs.revision", commit + "cdef", commit},
		{"v1.2.0", "vcs.revision", commit + "cdef", "v1.2.0 (" + commit + ")"},
		{"v0.0.0-20260101000000-" + commit, "vcs.revision", commit, "v0.0.0-20260101000000-" + commit},
		{"v1.2.0", "", "", "v1.2.0"},
		{"(devel)", "-ldflags", x + "commit=" + commit + "-dirty " + x + "release=", commit + "-dirty"},
		{"(devel)", "-ldflags", x + "commit=" + commit + " " + x + "release=v1.2.0", "v1.2.0 (" + commit + ")"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: []debug.BuildSetting{{Key: c.key, Value: c.value}}}
		if got := describe(info); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

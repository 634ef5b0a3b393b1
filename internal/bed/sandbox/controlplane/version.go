package controlplane

import (
	"runtime/debug"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	_ "k8s.io/component-base/version" // the variables below
)

//go:linkname gitVersion k8s.io/component-base/version.gitVersion
var gitVersion string

//go:linkname dynamicGitVersion k8s.io/component-base/version.dynamicGitVersion
var dynamicGitVersion atomic.Value

// stampVersion makes the API server report the release that it was built from. Left alone it says
// v0.0.0-master, which fails every minKubeVersion, and "go install" takes no linker flags from us.
func stampVersion() {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return
	}
	for _, module := range build.Deps {
		if module.Path == "k8s.io/kubernetes" {
			gitVersion = module.Version
			dynamicGitVersion.Store(module.Version)
		}
	}
}

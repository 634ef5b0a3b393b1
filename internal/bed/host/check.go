package host

import (
	"context"
	"net"
	"slices"

	"github.com/olmconform/olmconform/internal/bed/process"
	"github.com/olmconform/olmconform/internal/bed/target"
)

const howToIsolate = `On Linux, give it a network namespace:
    unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh olmconform ...`

// Check rehearses a target's host section, with stand-ins for what only a running sandbox knows.
func Check(ctx context.Context, spec *target.Spec) error {
	if spec.Host.LoopbackOnly {
		interfaces, err := net.Interfaces()
		if err != nil {
			return err
		}
		if err := requireLoopbackOnly(spec, interfaces); err != nil {
			return err
		}
	}
	binary, err := process.FindBinary()
	if err != nil {
		return err
	}
	variables := map[string]string{}
	for _, name := range spec.Host.Variables() {
		variables[name] = ""
	}
	variables[target.BinaryVariable] = binary
	host, err := spec.ExpandHost(variables)
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(host.Manifests, func(m target.Manifests) bool { return m.Path == "" })
	_, err = target.ReadObjects(ctx, files)
	return err
}

func requireLoopbackOnly(spec *target.Spec, interfaces []net.Interface) error {
	for _, candidate := range interfaces {
		// A new network namespace may hold tunnel devices, which are down.
		if candidate.Flags&net.FlagUp != 0 && candidate.Flags&net.FlagLoopback == 0 {
			return spec.Errorf(target.At{"host", "loopbackOnly"},
				"target %s may run only where there is no network but loopback, and %s is up. %s", spec.Name, candidate.Name, howToIsolate)
		}
	}
	return nil
}

package controlplane

import (
	"net/url"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/server/v3/embed"
)

// newEtcdCommand runs a throw-away etcd in the working directory. It listens only on Unix sockets
// there, so whoever cannot enter that directory cannot reach it.
func newEtcdCommand() *cobra.Command {
	return &cobra.Command{
		Use:  "etcd CLIENT_URL",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			client, err := url.Parse(args[0])
			if err != nil {
				return err
			}
			config := embed.NewConfig()
			config.Dir = "etcd"
			config.LogLevel = "error"
			config.ListenClientUrls = []url.URL{*client}
			config.AdvertiseClientUrls = config.ListenClientUrls
			config.ListenPeerUrls = []url.URL{{Scheme: "unix", Host: "etcd:2380"}}
			config.AdvertisePeerUrls = config.ListenPeerUrls
			config.InitialCluster = config.InitialClusterFromName(config.Name)
			config.EnableGRPCGateway = false
			// One member elects itself, and nothing has to survive a crash.
			config.TickMs, config.ElectionMs = 10, 50
			config.UnsafeNoFsync = true

			server, err := embed.StartEtcd(config)
			if err != nil {
				return err
			}
			return <-server.Err()
		},
	}
}

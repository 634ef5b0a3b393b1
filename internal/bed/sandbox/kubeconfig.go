package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// ContextName names the cluster, the user and the context in a sandbox's kubeconfig.
const ContextName = "olmconform-sandbox"

// WriteKubeconfig writes a file that only this user can read. It appears whole or not at all.
func WriteKubeconfig(path string, config *rest.Config) error {
	content, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{ContextName: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{ContextName: {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{ContextName: {Cluster: ContextName, AuthInfo: ContextName}},
		CurrentContext: ContextName,
	})
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".kubeconfig-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

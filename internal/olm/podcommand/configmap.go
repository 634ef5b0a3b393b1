package podcommand

import (
	"github.com/spf13/cobra"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// configMapFlags name the ConfigMap that a command reads or fills.
type configMapFlags struct {
	name, namespace, kubeconfig string
}

func addConfigMapFlags(command *cobra.Command) *configMapFlags {
	f := &configMapFlags{}
	command.Flags().StringVarP(&f.name, "configmap", "c", "", "name of the ConfigMap")
	command.Flags().StringVarP(&f.namespace, "namespace", "n", "", "namespace of the ConfigMap")
	command.Flags().StringVarP(&f.kubeconfig, "kubeconfig", "k", "", "kubeconfig file (default: the pod's ServiceAccount)")
	cobra.CheckErr(command.MarkFlagRequired("configmap"))
	cobra.CheckErr(command.MarkFlagRequired("namespace"))
	return f
}

func (f *configMapFlags) client() (corev1.ConfigMapInterface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", f.kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := corev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.ConfigMaps(f.namespace), nil
}

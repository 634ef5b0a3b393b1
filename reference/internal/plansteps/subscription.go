package plansteps

import (
	"regexp"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/resolver"
)

var notInNames = regexp.MustCompile(`[^a-z0-9.-]`)

// subscriptionFor keeps a dependency up to date once it is installed.
func subscriptionFor(install resolver.Install) *v1alpha1.Subscription {
	return &v1alpha1.Subscription{
		ObjectMeta: metav1.ObjectMeta{Name: subscriptionName(install)},
		Spec: &v1alpha1.SubscriptionSpec{
			CatalogSource: install.Source.Name, CatalogSourceNamespace: install.Source.Namespace,
			Package: install.Package, Channel: install.Bundle.ChannelName, StartingCSV: install.Name,
			InstallPlanApproval: v1alpha1.ApprovalAutomatic,
		},
	}
}

// subscriptionName is upstream's where that is valid. Packages and channels may be named anything.
func subscriptionName(install resolver.Install) string {
	parts := []string{install.Package, install.Bundle.ChannelName, install.Source.Name, install.Source.Namespace}
	name := notInNames.ReplaceAllString(strings.ToLower(strings.Join(parts, "-")), "-")
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	return strings.TrimLeft(kube.HashedName(strings.ReplaceAll(name, ".", "-"), parts), "-")
}

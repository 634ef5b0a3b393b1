package csv

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/deployment"
	"github.com/olmconform/olmconform/reference/internal/kube"
)

// installer makes one pass over the components of a CSV that may run.
type installer struct {
	facts
	// own has the controller's rights, and scoped those of the group's ServiceAccount if it names one.
	own, scoped kube.Client

	// wanted holds every component that the pass came across. The CSV's others are pruned.
	wanted  sets.Set[corev1.ObjectReference]
	rollout rollout
	// incomplete says that some rights could not be given, which does not stop the install.
	incomplete bool
}

// install applies the components of a CSV that may run, and returns where that leaves it.
func (r reconciler) install(ctx context.Context, f facts) (outcome, error) {
	own := r.client.For(f.csv)
	scoped, err := own.As(f.group.Namespace, f.group.Spec.ServiceAccountName)
	if err != nil {
		return outcome{}, err
	}
	i := &installer{facts: f, own: own, scoped: scoped, wanted: sets.New[corev1.ObjectReference]()}
	if err := i.applyAll(ctx); err != nil {
		return explain(err)
	}
	return outcome{progress(f.csv.Status, i.rollout, time.Now()), i.incomplete}, nil
}

// applyAll applies what a pod needs before the pod, and what calls it afterwards.
func (i *installer) applyAll(ctx context.Context) error {
	if err := cmp.Or(i.checkAPIServices(ctx), i.checkConversions(ctx)); err != nil {
		return err
	}
	if err := i.grantInTargets(ctx); err != nil {
		return err
	}
	i.csv.Status.CertsLastUpdated, i.csv.Status.CertsRotateAt = nil, nil
	for _, entry := range i.csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		certificate, err := i.prepareServer(ctx, entry)
		if err != nil {
			return err
		}
		health, err := i.deploy(ctx, entry, certificate)
		if err != nil {
			return err
		}
		i.rollout.health = i.rollout.health.Worse(health)
		if err := i.registerServer(ctx, server{entry.Name, certificate, health.State == deployment.Ready}); err != nil {
			return err
		}
	}
	if err := i.grantToUsers(ctx); err != nil {
		return err
	}
	return prune(ctx, i.own, i.csv, func(obj client.Object) bool { return i.wanted.Has(kube.NameOf(obj)) })
}

// apply makes want a component of the CSV.
func (i *installer) apply(ctx context.Context, want client.Object) error {
	i.claim(want)
	return i.scoped.Converge(ctx, want)
}

// claim marks obj as a component of the CSV, and of no other. It comes last, so that no label or annotation of a user's overrides it.
func (i *installer) claim(obj client.Object) {
	i.wanted.Insert(kube.NameOf(obj))
	kube.AddLabels(obj, kube.ComponentLabels(i.csv))
	kube.LabelOwner(obj, i.csv)
	kube.AddProof(obj, i.csv)
	if obj.GetNamespace() == i.csv.Namespace {
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.Kind == v1alpha1.ClusterServiceVersionKind && ref.UID != i.csv.UID
		}))
		kube.AddOwner(obj, i.csv)
	}
}

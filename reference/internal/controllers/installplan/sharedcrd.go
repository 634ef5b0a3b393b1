package installplan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/reference/internal/crdupgrade"
	"github.com/olmconform/olmconform/reference/internal/grant"
	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/lists"
	"github.com/olmconform/olmconform/reference/internal/membership"
	"github.com/olmconform/olmconform/reference/internal/requirement"
)

// errNotMember holds a plan back for as long as it takes, since the group can be mended.
var errNotMember = errors.New("other operators use it, and it is not changed for one that may not run here")

// lockOf returns a CRD's lock. A plan that changes the CRD holds it from asking who shares it until the write, and
// others read the CRD under it. So a plan that comes meanwhile is either counted, or sees the change and mends it.
func (r *reconciler) lockOf(crd string) *sync.RWMutex {
	lock, _ := r.crdLocks.LoadOrStore(crd, &sync.RWMutex{})
	return lock.(*sync.RWMutex)
}

// sharing says who else relies on a CRD that a plan is about to change.
type sharing struct {
	// isUpgrade says that the plan replaces one of the CRD's owners, whose author may take away what that one brought.
	isUpgrade bool
	// isShared says that another operator runs, or is about to, with another definition.
	isShared bool
	// newer is one of those, if a plan brought it and its version is the higher.
	newer *v1alpha1.ClusterServiceVersion
	// isAwaited says that an install in another namespace is stuck with another definition. It may yet run, but has no say meanwhile.
	isAwaited bool
}

// spareOthers returns next as far as it takes nothing from other operators, or from the objects that one has left behind.
func (e *execution) spareOthers(
	ctx context.Context, op *operator, shipped *unstructured.Unstructured, current, next *crdupgrade.CRD,
) (*crdupgrade.CRD, error) {
	s, err := e.sharingOf(ctx, op, shipped)
	if err != nil || s.isUpgrade && !s.isShared && !s.isAwaited {
		return next, err
	}
	if !s.isShared && s.isAwaited {
		return shared(current, next, nil)
	}
	if !s.isShared {
		prunes, err := crdupgrade.Prunes(current, next, e.objectsOf(ctx, current))
		if prunes {
			crdupgrade.KeepFields(next, current)
		}
		return next, err
	}
	if next, err = shared(current, next, s.newer); err != nil || equality.Semantic.DeepEqual(current, next) {
		return next, err
	}
	groups := []*operatorsv1.OperatorGroup{e.group}
	if refusal := membership.Judge(op.approved, groups, membership.Rivals(ctx, e.client, e.group)); refusal != nil {
		return nil, fmt.Errorf("%w: %s", errNotMember, refusal.Message)
	}
	return next, nil
}

// shared returns a CRD that serves both those who run with current and the one who brings next. The newer decides where they differ.
func shared(current, next *crdupgrade.CRD, newer *v1alpha1.ClusterServiceVersion) (*crdupgrade.CRD, error) {
	if newer != nil {
		if missing := crdupgrade.Unserved(current, next); missing != nil {
			const reason = "csv %s is newer and shares it, and does not serve version %s"
			return nil, fmt.Errorf(reason, client.ObjectKeyFromObject(newer), strings.Join(missing, " or "))
		}
		kept := current.DeepCopy()
		crdupgrade.KeepFields(kept, next)
		return kept, nil
	}
	crdupgrade.KeepVersions(next, current)
	crdupgrade.KeepFields(next, current)
	next.Labels, next.Annotations = kube.Merge(current.Labels, next.Labels), kube.Merge(current.Annotations, next.Annotations)
	next.Spec.Conversion = current.Spec.Conversion // A webhook sees every object, the others' too.
	return next, nil
}

func (e *execution) sharingOf(ctx context.Context, op *operator, crd *unstructured.Unstructured) (sharing, error) {
	var s sharing
	digest := grant.DigestOf(crd)
	add := func(other *v1alpha1.ClusterServiceVersion, record grant.Record, isStuck bool) {
		isItself := client.ObjectKeyFromObject(other) == client.ObjectKeyFromObject(op.approved)
		broughtIt, isAlike := slices.Contains(record.CRDs, crd.GetName()), slices.Contains(record.CRDDigests, digest)
		switch {
		case isStuck:
			s.isAwaited = s.isAwaited || other.Namespace != op.approved.Namespace && broughtIt && !isAlike
		case kube.Replaces(ctx, e.client, op.approved, other):
			s.isUpgrade = true
		case isItself, isAlike:
		case broughtIt && other.Spec.Version.GT(op.approved.Spec.Version.Version):
			s.isShared, s.newer = true, other
		default:
			s.isShared = true
		}
	}
	// A plan writes its CRDs before its CSVs exist. Plans are read first: once one has ended, its CSVs are there to be read.
	planned := map[client.ObjectKey]bool{}
	for _, plan := range kube.ListCached(ctx, e.client, &v1alpha1.InstallPlan{}, client.MatchingFields{bringsIndex: crd.GetName()}) {
		other, err := e.newExecution(ctx, plan.DeepCopy(), nil)
		if err != nil {
			continue // It will not get as far as the CRD.
		}
		isStuck := plan.Status.Message != ""
		for _, theirs := range other.operators {
			if record, _ := other.recordOf(theirs); slices.Contains(record.CRDs, crd.GetName()) {
				planned[client.ObjectKeyFromObject(theirs.approved)] = !isStuck
				add(theirs.approved, record, isStuck)
			}
		}
	}
	owners := kube.Originals(ctx, e.client, client.MatchingFields{requirement.ByAPI: crd.GetName()})
	slices.SortFunc(owners, kube.ByName)
	for _, other := range lists.Filter(owners, func(csv *v1alpha1.ClusterServiceVersion) bool { return csv.OwnsCRD(crd.GetName()) }) {
		record, err := e.grants.Get(ctx, other)
		if err != nil {
			return s, err
		}
		if other.DeletionTimestamp == nil && !planned[client.ObjectKeyFromObject(other)] {
			add(other, record, failedBeforeStart(other))
		}
	}
	return s, nil
}

func failedBeforeStart(csv *v1alpha1.ClusterServiceVersion) bool {
	hasStarted := slices.ContainsFunc(csv.Status.Conditions, func(c v1alpha1.ClusterServiceVersionCondition) bool {
		return c.Phase == v1alpha1.CSVPhaseInstalling || c.Phase == v1alpha1.CSVPhaseSucceeded
	})
	return csv.Status.Phase == v1alpha1.CSVPhaseFailed && !hasStarted
}

// crdsBroughtBy returns the CRDs of a plan that is being applied.
func crdsBroughtBy(plan *v1alpha1.InstallPlan) (names []string) {
	for _, step := range plan.Status.Plan {
		if step.Resource.Kind == kube.CRDKind && isDue(plan) {
			names = append(names, step.Resource.Name)
		}
	}
	return names
}

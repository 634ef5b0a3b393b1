package steps

import (
	"reflect"
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

func testWorld() *world.World {
	return &world.World{Token: "token", Journal: observe.NewJournal()}
}

func inHome(name string, uid types.UID) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "home-token", Name: name, UID: uid}
}

func lantern(phases ...v1alpha1.ClusterServiceVersionPhase) []client.Object {
	var revisions []client.Object
	c := &csv{ObjectMeta: inHome("lantern-token.v1.0.0", "csv")}
	for _, phase := range phases {
		c = c.DeepCopy()
		c.Status.Phase = phase
		c.Status.Conditions = append(c.Status.Conditions, v1alpha1.ClusterServiceVersionCondition{Phase: phase})
		revisions = append(revisions, c)
	}
	return revisions
}

func TestAssertionsJudgeTheJournal(t *testing.T) {
	account := func(uid types.UID) client.Object { return &corev1.ServiceAccount{ObjectMeta: inHome("op", uid)} }
	elsewhere := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "north-token", Name: "op", UID: "north"}}
	twice := &installPlan{ObjectMeta: inHome("install-a", "plan")}
	twice.Spec.ClusterServiceVersionNames = []string{"lantern-token.v1.0.0", "lantern-token.v1.0.0"}
	briefly := lantern("Failed", "Succeeded")[1:]
	unresolved := &subscription{ObjectMeta: inHome("any", "sub"), Spec: &v1alpha1.SubscriptionSpec{Package: "lantern-token"}}
	unresolved.Status.Conditions = []v1alpha1.SubscriptionCondition{{Type: "ResolutionFailed", Status: "True", Reason: "A"}}

	for _, c := range []struct {
		step    string
		journal []client.Object
		holds   bool
	}{
		{`"lantern" 1.0.0 is installed`, lantern("Installing", "Succeeded"), true},
		{`"lantern" 1.0.0 is installed`, lantern("Succeeded", "Failed"), false},
		{`"lantern" 1.0.0 is installed in "north"`, lantern("Succeeded"), false},
		{`"lantern" 1.0.0 has never been Failed`, lantern("Installing", "Succeeded"), true},
		{`"lantern" 1.0.0 has never been Failed`, lantern("Failed", "Succeeded"), false},
		{`"lantern" 1.0.0 has never been Failed`, briefly, false},
		{`"lantern" 1.0.0 has never been Failed`, nil, false},
		{`"lantern" 1.0.0 has passed through Pending and Succeeded`, lantern("Pending", "Installing", "Succeeded"), true},
		{`"lantern" 1.0.0 has passed through Succeeded and Pending`, lantern("Pending", "Succeeded"), false},
		{`the ServiceAccount "op" exists`, []client.Object{elsewhere}, false},
		{`the ServiceAccount "op" in "north" exists`, []client.Object{elsewhere}, true},
		{`the ServiceAccount "op" has never been replaced`, []client.Object{account("a"), account("a")}, true},
		{`the ServiceAccount "op" has never been replaced`, []client.Object{account("a"), account("b")}, false},
		{`the ServiceAccount "op" has been replaced`, []client.Object{account("a")}, false},
		{`the ServiceAccount "op" has come and gone`, nil, false},
		{`there is 1 ServiceAccount`, []client.Object{account("a"), elsewhere}, true},
		{`there are at most 0 ServiceAccounts`, []client.Object{account("a")}, false},
		{`the install plan for "lantern" 1.0.0 lists exactly "lantern" 1.0.0`, []client.Object{twice}, false},
		{`the subscription to "lantern" has the condition ResolutionFailed=True with reason A`, []client.Object{unresolved}, true},
		{`the subscription to "lantern" has the condition ResolutionFailed=True with reason B`, []client.Object{unresolved}, false},
		{`the subscription to "lantern" has no condition ResolutionFailed=True`, []client.Object{unresolved}, false},
		{`the subscription to "lantern" has no condition ResolutionFailed=True`, nil, false},
		{`the field "spec.name" of the subscription to "lantern" is "lantern"`, []client.Object{unresolved}, true},
		{`the field "spec.channel" of the subscription to "lantern" is unchanged`, []client.Object{unresolved}, false},
	} {
		s := newScene(testWorld())
		for _, revision := range c.journal {
			s.Journal.Record(revision, false)
		}
		d := matchingDefinitions(c.step)[0]
		values, _, err := d.arguments(c.step, nil)
		if err != nil {
			t.Fatal(err)
		}
		check := reflect.ValueOf(d.handler).Call(append([]reflect.Value{reflect.ValueOf(s)}, values...))[0].Interface().(world.Check)
		if err := check(s.View()); (err == nil) != c.holds {
			t.Errorf("%s, after %d revisions: holds should be %t, but the error is %v", c.step, len(c.journal), c.holds, err)
		}
	}
}

func TestYAMLMatchesAPartOfAnObject(t *testing.T) {
	for yaml, holds := range map[string]bool{
		"metadata: {name: lantern.v1.0.0, namespace: home}": true,
		"status: {conditions: [{phase: Pending}]}":          true,
		"status: {reason: null}":                            true,
		"status: {phase: null}":                             false,
		"status: {conditions: [{phase: Failed}]}":           false,
		"stauts: {phase: Succeeded}":                        false,
	} {
		s := newScene(testWorld())
		s.Journal.Record(lantern("Pending", "Succeeded")[1], false)
		s.docString = yaml
		if err := s.matchesYAML(refer(`"lantern" 1.0.0`), "")(s.View()); (err == nil) != holds {
			t.Errorf("%s: holds should be %t, but the error is %v", yaml, holds, err)
		}
	}
}

func TestATimerIsWaitedOut(t *testing.T) {
	for elapsed, enough := range map[time.Duration]bool{0: false, 50 * time.Second: false, 59 * time.Second: true, time.Hour: true} {
		if err := waitedOut(time.Minute, elapsed); (err == nil) != enough {
			t.Errorf("after %s of a minute: %v", elapsed, err)
		}
	}
}

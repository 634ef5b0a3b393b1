package steps

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

// The name of a catalog or an OperatorGroup that a scenario does not name.
const defaultName = "main"

// objectRef is the words that name an object. It is matched against names and labels as a scenario
// writes them, without what makes them unique.
type objectRef struct {
	text string
	kind string
	// name may have "*". Either it or matches is set.
	name    string
	matches func(s *scene, object client.Object) bool
	// namespace is an alias. Catalogs are found in any.
	namespace    string
	anyNamespace bool
}

type objectForm struct {
	pattern, example, meaning string
	read                      func(parts []string) objectRef
}

const capturedBundle = `"([^"]+)" (` + versionPattern + `)`

var objectForms = []objectForm{
	{capturedBundle, `"lantern" 1.0.0`, "the CSV of that version", func(p []string) objectRef {
		return objectRef{kind: "ClusterServiceVersion", name: fixtures.CSVName(p[0], p[1])}
	}},
	{`the catalog(?: "([^"]+)")?`, `the catalog "main"`, `a CatalogSource, in whichever namespace; "main" if not named`,
		func(p []string) objectRef {
			return objectRef{kind: "CatalogSource", name: cmp.Or(p[0], defaultName), anyNamespace: true}
		}},
	{`the catalog(?: "([^"]+)")?'s (pod|polling pod|Service|ServiceAccount)`, "the catalog's pod",
		"also its polling pod, Service or ServiceAccount, whatever their names", catalogPart},
	{`the subscription to "([^"]+)"`, `the subscription to "lantern"`, "the Subscription to that package, whatever its name",
		func(p []string) objectRef {
			return objectRef{kind: "Subscription", matches: func(s *scene, o client.Object) bool {
				spec := o.(*v1alpha1.Subscription).Spec
				return spec != nil && s.Plain(spec.Package) == p[0]
			}}
		}},
	{`the install plan for ` + capturedBundle, `the install plan for "lantern" 1.0.0`, "the newest InstallPlan that lists that CSV",
		func(p []string) objectRef {
			return objectRef{kind: "InstallPlan", matches: func(s *scene, o client.Object) bool {
				return slices.ContainsFunc(o.(*v1alpha1.InstallPlan).Spec.ClusterServiceVersionNames,
					func(name string) bool { return s.asWritten(name) == fixtures.CSVName(p[0], p[1]) })
			}}
		}},
	{`the unpack Job`, "the unpack Job", "the Job that unpacks a bundle image", func([]string) objectRef {
		return labelled("Job", "operatorframework.io/bundle-unpack-ref", "*")
	}},
	{`the pod of "([^"]+)"`, `the pod of "lantern"`, "every pod of that Deployment of a fixture operator", func(p []string) objectRef {
		return podsOf(p[0])
	}},
	{`the CRD for "(\w+)"`, `the CRD for "Widget"`, "widgets.example.test", func(p []string) objectRef {
		return crdFor(p[0])
	}},
	{`the OperatorGroup`, "the OperatorGroup", `the one named "main"`, func([]string) objectRef {
		return objectRef{kind: "OperatorGroup", name: defaultName}
	}},
	{`the (validating|mutating) webhook of "([^"]+)"`, `the validating webhook of "lantern"`, "its configuration; also mutating",
		func(p []string) objectRef {
			kind := strings.ToUpper(p[0][:1]) + p[0][1:] + "WebhookConfiguration"
			return labelled(kind, "olm.webhook-description-generate-name", webhookName(p[0], p[1]))
		}},
	{`the ([A-Z]\w+) of ` + capturedBundle, `the ClusterRole of "lantern" 1.0.0`, "what has that CSV in its olm.owner label",
		func(p []string) objectRef {
			return labelled(p[0], "olm.owner", fixtures.CSVName(p[1], p[2]))
		}},
	{`the ([A-Z]\w+) "([^"]+)"`, `the Deployment "lantern"`, "by kind and name, in which * stands for anything",
		func(p []string) objectRef {
			return objectRef{kind: p[0], name: p[1]}
		}},
}

// catalogPart goes by the owner as well as by upstream's names and labels, which only @compat promises.
func catalogPart(p []string) objectRef {
	const servingLabel = "olm.catalogSource"
	name := cmp.Or(p[0], defaultName)
	isOwned := func(s *scene, o client.Object) bool {
		return slices.ContainsFunc(o.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.Kind == v1alpha1.CatalogSourceKind && s.Plain(owner.Name) == name
		})
	}
	ref := objectRef{kind: p[1], matches: func(s *scene, o client.Object) bool {
		return isOwned(s, o) || s.Plain(o.GetName()) == strings.ReplaceAll(name, ".", "-")
	}}
	switch p[1] {
	case "pod":
		ref = objectRef{kind: "Pod", matches: func(s *scene, o client.Object) bool {
			if served, has := o.GetLabels()[servingLabel]; has {
				return s.Plain(served) == name
			}
			return isOwned(s, o)
		}}
	case "polling pod":
		ref = labelled("Pod", "catalogsource.operators.coreos.com/update", name)
	}
	ref.anyNamespace = true
	return ref
}

func labelled(kind, key, pattern string) objectRef {
	return objectRef{kind: kind, matches: func(s *scene, o client.Object) bool {
		value, has := o.GetLabels()[key]
		return has && globMatches(pattern, s.asWritten(value))
	}}
}

func podsOf(deployment string) objectRef {
	ref := labelled("Pod", fixtures.DeploymentLabel, deployment)
	ref.text = fmt.Sprintf("the pod of %q", deployment)
	return ref
}

func crdFor(kind string) objectRef {
	return named("CustomResourceDefinition", fixtures.Describe(namer(plainNames).api(kind)).Name, "")
}

func named(kind, name, namespace string) objectRef {
	return objectRef{text: fmt.Sprintf("the %s %q", kind, name), kind: kind, name: name}.in(namespace)
}

// refer reads words that are known to name an object.
func refer(format string, arguments ...any) objectRef {
	var ref objectRef
	if err := ref.UnmarshalText(fmt.Appendf(nil, format, arguments...)); err != nil {
		panic(err)
	}
	return ref
}

func (r objectRef) in(namespace string) objectRef {
	if namespace != "" {
		r.text, r.namespace = fmt.Sprintf("%s in %q", r.text, namespace), namespace
	}
	return r
}

func (r objectRef) String() string { return r.text }

var capturingGroup = regexp.MustCompile(`\(([^?])`)

func objectPattern() string {
	var forms []string
	for _, form := range objectForms {
		forms = append(forms, capturingGroup.ReplaceAllString(form.pattern, "(?:$1"))
	}
	return `((?:` + strings.Join(forms, "|") + `)(?: in ` + quotedPattern + `)?)`
}

var objectReaders = func() []*regexp.Regexp {
	var readers []*regexp.Regexp
	for _, form := range objectForms {
		readers = append(readers, regexp.MustCompile(`^`+form.pattern+`(?: in "([^"]+)")?$`))
	}
	return readers
}()

func (r *objectRef) UnmarshalText(text []byte) error {
	for i, reader := range objectReaders {
		if parts := reader.FindStringSubmatch(string(text)); parts != nil {
			*r = objectForms[i].read(parts[1:])
			r.text, r.namespace = string(text), parts[len(parts)-1]
			return knownKind(r.kind)
		}
	}
	return fmt.Errorf("%s does not name an object", text)
}

func knownKind(kind string) error {
	if err := oneOf(kind, observe.Kinds()...); err != nil {
		return fmt.Errorf("the kind %s is not watched; %w", kind, err)
	}
	return nil
}

// names reports whether the words name this revision of an object.
func (s *scene) names(ref objectRef, object client.Object) bool {
	if observe.Kind(object) != ref.kind {
		return false
	}
	anywhere := object.GetNamespace() == "" || (ref.anyNamespace && ref.namespace == "")
	if !anywhere && object.GetNamespace() != s.NamespaceName(ref.namespace) {
		return false
	}
	if ref.matches != nil {
		return ref.matches(s, object)
	}
	return globMatches(ref.name, s.Plain(object.GetName())) || globMatches(ref.name, s.asWritten(object.GetName()))
}

// remaining returns what the words name, oldest first, even if it is being deleted.
func (s *scene) remaining(view observe.View, ref objectRef) []client.Object {
	return slices.DeleteFunc(view.Objects(), func(object client.Object) bool { return !s.names(ref, object) })
}

// find returns what the words name and is not being deleted. Of several plans, only the newest counts.
func (s *scene) find(view observe.View, ref objectRef) []client.Object {
	found := slices.DeleteFunc(s.remaining(view, ref), func(object client.Object) bool { return object.GetDeletionTimestamp() != nil })
	if ref.kind == "InstallPlan" && len(found) > 1 {
		return found[len(found)-1:]
	}
	return found
}

// history returns every revision of whatever the words have named.
func (s *scene) history(view observe.View, ref objectRef) []client.Object {
	var revisions []client.Object
	for _, revision := range view {
		if s.names(ref, revision.Object) {
			revisions = append(revisions, revision.Object)
		}
	}
	return revisions
}

// each returns a check that the words name something, and that test finds no fault with any of it.
// wanted continues the words; test returns what it saw instead, or "".
func each[T client.Object](s *scene, ref objectRef, wanted string, test func(view observe.View, object T) string) world.Check {
	wanted = ref.text + " " + wanted
	return func(view observe.View) error {
		found := s.find(view, ref)
		if len(found) == 0 {
			return mismatch(wanted, "no such %s", ref.kind)
		}
		for _, object := range found {
			typed, ok := object.(T)
			if !ok {
				return irreparable(wanted, "this step does not apply to a %s", ref.kind)
			}
			if seen := test(view, typed); seen != "" {
				return mismatch(wanted, "%s: %s", observe.Name(object), seen)
			}
		}
		return nil
	}
}

// unless is a test's result for an object that observe.State describes well enough.
func unless(ok bool, object client.Object) string {
	if ok {
		return ""
	}
	return observe.State(object)
}

// all returns a check that every one of the checks passes.
func all(checks ...world.Check) world.Check {
	return func(view observe.View) error {
		for _, check := range checks {
			if err := check(view); err != nil {
				return err
			}
		}
		return nil
	}
}

// fetch waits for the words to name something, and returns a copy of the newest such object.
func fetch[T client.Object](ctx context.Context, s *scene, ref objectRef) (T, error) {
	var found T
	err := s.Await(ctx, each(s, ref, "to exist", func(observe.View, T) string { return "" }))
	if err != nil {
		return found, err
	}
	objects := s.find(s.View(), ref)
	if len(objects) == 0 {
		return found, mismatch(ref.text+" to exist", "it has just been deleted")
	}
	return objects[len(objects)-1].DeepCopyObject().(T), nil
}

// change patches the object that the words name.
func change[T client.Object](ctx context.Context, s *scene, ref objectRef, edit func(T) error) error {
	object, err := fetch[T](ctx, s, ref)
	if err != nil {
		return err
	}
	return world.Change(ctx, s.World, object, edit)
}

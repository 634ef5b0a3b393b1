package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmconform/olmconform/fixtures"
	"github.com/olmconform/olmconform/internal/world"
	"github.com/olmconform/olmconform/internal/world/observe"
)

var accessSentences = topic{"Accounts and rights", []sentence{
	{"the ServiceAccount {name} is (created with|granted):",
		"the ServiceAccount \"installer\" is created with:\n| permissions | get configmaps |", "", (*scene).configureAccount},
	{"the ServiceAccount {name} (may not|may) {words} {name}[ named after {bundle}][ in {name}][ (everywhere)]",
		`the ServiceAccount "lantern" may get and list "deployments.apps" in "north"`,
		"Asks the API server, for each verb.", (*scene).may},
	{"{object} (allows|does not allow) {name} on {name}", `the ClusterRole "olm.og.main.view-*" allows "get" on "Widget"`,
		"By a ClusterRole's rules, aggregated ones included.", (*scene).roleAllows},
	{"a ClusterRole {name} is created with the owner labels of {bundle}",
		`a ClusterRole "bystander" is created with the owner labels of "lantern" 1.0.0`, "", (*scene).forgeOwner},
	{"the ServiceAccount {name} is given {name} by a Role that is made to look like that of {bundle}",
		`the ServiceAccount "lantern" is given "get secrets" by a Role that is made to look like that of "lantern" 1.0.0`,
		"The Role and its binding have the CSV's owner labels and owner reference.", (*scene).forgeRights},
	{"a pull secret {name}[ in {name}]", `a pull secret "pull"`, "Creates the Secret that private images need.", (*scene).createPullSecret},
	{"{object} has the pull secrets {names}", `the catalog's ServiceAccount has the pull secrets "pull"`,
		"For a ServiceAccount or a pod: these, and none without a name.", (*scene).hasPullSecrets},
}}

// parseRules reads "get configmaps, list deployments.apps".
func parseRules(value string) ([]rbacv1.PolicyRule, error) {
	rules := []rbacv1.PolicyRule{}
	for _, item := range items(value) {
		parts := strings.Fields(item)
		if len(parts) != 2 {
			return nil, errors.New(`write a verb and a resource, like "list deployments.apps"`)
		}
		resource, group, _ := strings.Cut(parts[1], ".")
		rules = append(rules, rbacv1.PolicyRule{Verbs: parts[:1], APIGroups: []string{group}, Resources: []string{resource}})
	}
	return rules, nil
}

// accountDraft is a ServiceAccount while its settings are applied.
type accountDraft struct {
	corev1.ServiceAccount
	rules []rbacv1.PolicyRule
	owner string
	// role is one of the cluster's, bound in the account's namespace.
	role string
}

var accountSettings = dictionary[*accountDraft]{
	{"permissions", "get configmaps, * *.*", "in its namespace", func(a *accountDraft, value string) (err error) {
		a.rules, err = parseRules(value)
		return err
	}},
	{"role", "edit", "a ClusterRole, bound in its namespace", always(func(a *accountDraft, value string) { a.role = value })},
	{"pull secrets", "pull", "only when it is created", always(func(a *accountDraft, value string) {
		a.ImagePullSecrets = mapItems(value, localReference)
	})},
	{"owner ConfigMap", "keeper", "only when it is created", always(func(a *accountDraft, value string) { a.owner = value })},
}

func (a *accountDraft) UnmarshalTable(table [][]string) error {
	var s settings
	return s.read(table, func(s settings) error {
		return errors.Join(s.only(accountSettings.names()...), accountSettings.apply(a, s))
	})
}

func (s *scene) configureAccount(ctx context.Context, name, how string, account accountDraft) (err error) {
	account.Name = name
	if account.Namespace, err = s.Namespace(ctx, ""); err != nil {
		return err
	}
	if how == "created with" {
		if err := s.createAccount(ctx, account); err != nil {
			return err
		}
	}
	if account.role != "" {
		if err := s.bind(ctx, account, roleRef("ClusterRole", account.role)); err != nil {
			return err
		}
	}
	if len(account.rules) == 0 {
		return nil
	}
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, GenerateName: "granted-"}, Rules: account.rules}
	if err := s.Create(ctx, role); err != nil {
		return err
	}
	return s.bind(ctx, account, roleRef("Role", role.Name))
}

func (s *scene) bind(ctx context.Context, account accountDraft, role rbacv1.RoleRef) error {
	return s.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, GenerateName: "granted-"},
		RoleRef:    role,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	})
}

func (s *scene) createAccount(ctx context.Context, account accountDraft) error {
	if account.owner != "" {
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.owner}}
		if err := s.Create(ctx, owner); err != nil {
			return err
		}
		account.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}
	}
	if err := s.Create(ctx, &account.ServiceAccount); err != nil {
		return err
	}
	// OLM's documentation has an account for scoped installs come with a token Secret, which
	// Kubernetes no longer makes by itself.
	return s.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: account.Namespace, Name: account.Name + "-token",
			Annotations: map[string]string{corev1.ServiceAccountNameKey: account.Name},
		},
		Type: corev1.SecretTypeServiceAccountToken,
	})
}

func (s *scene) may(account, may string, verbs words, resource string, after bundleRef, alias, everywhere string) world.Probe {
	attributes := authorizationv1.ResourceAttributes{Namespace: s.NamespaceName(alias)}
	attributes.Resource, attributes.Group, _ = strings.Cut(resource, ".")
	if everywhere != "" {
		attributes.Namespace = metav1.NamespaceAll
	}
	if after.pkg != "" {
		attributes.Name = s.csvName(after)
	}
	home := s.NamespaceName("")
	user, groups := serviceaccount.MakeUsername(home, account), serviceaccount.MakeGroupNames(home)
	return func(ctx context.Context) error {
		for _, verb := range verbs {
			attributes.Verb = verb
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: user, Groups: groups, ResourceAttributes: new(attributes),
			}}
			if err := s.Client.Create(ctx, review); err != nil {
				return err
			}
			if review.Status.Allowed != (may == "may") {
				wanted := fmt.Sprintf("that %s %s %s %s", account, may, verb, resource)
				return mismatch(wanted, "allowed=%t %s", review.Status.Allowed, review.Status.Reason)
			}
		}
		return nil
	}
}

func (s *scene) roleAllows(ref objectRef, allows, verb, kind string) world.Check {
	resource := fixtures.Resource(s.api(kind))
	rules := []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}}}
	wanted := fmt.Sprintf("to be one that %s %s on %s", allows, verb, kind)
	return each(s, ref, wanted, func(_ observe.View, role *rbacv1.ClusterRole) string {
		if covered, _ := validation.Covers(role.Rules, rules); covered == (allows == "allows") {
			return ""
		}
		return fmt.Sprintf("the rules %v", role.Rules)
	})
}

func (s *scene) forgeOwner(ctx context.Context, name string, owner bundleRef) error {
	return s.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: s.Unique(name), Labels: s.ownerLabels(owner)}})
}

func (s *scene) ownerLabels(owner bundleRef) map[string]string {
	return map[string]string{
		"olm.managed": "true", "olm.owner": s.csvName(owner),
		"olm.owner.kind": v1alpha1.ClusterServiceVersionKind, "olm.owner.namespace": s.NamespaceName(""),
	}
}

func (s *scene) forgeRights(ctx context.Context, account, permissions string, bundle bundleRef) error {
	rules, err := parseRules(permissions)
	if err != nil {
		return err
	}
	owner, err := fetch[*csv](ctx, s, refer("%s", bundle))
	if err != nil {
		return err
	}
	forged := metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name + "-forged", Labels: s.ownerLabels(bundle)}
	forged.Labels["olm.permissions.hash"] = "forged"
	forged.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: v1alpha1.ClusterServiceVersionAPIVersion, Kind: v1alpha1.ClusterServiceVersionKind, Name: owner.Name, UID: owner.UID,
	}}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: owner.Namespace, Name: account}}
	return errors.Join(
		s.Create(ctx, &rbacv1.Role{ObjectMeta: forged, Rules: rules}),
		s.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: forged, RoleRef: roleRef("Role", forged.Name), Subjects: subjects}),
	)
}

func (s *scene) hasPullSecrets(ref objectRef, wanted names) world.Check {
	return each(s, ref, fmt.Sprintf("to have the pull secrets %q", wanted), func(_ observe.View, object client.Object) string {
		var references []corev1.LocalObjectReference
		switch o := object.(type) {
		case *corev1.ServiceAccount:
			references = o.ImagePullSecrets
		case *corev1.Pod:
			references = o.Spec.ImagePullSecrets
		}
		var actual []string
		for _, reference := range references {
			actual = append(actual, reference.Name)
		}
		// Some distributions give every account a pull secret of their own.
		if slices.Contains(actual, "") || slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(actual, name) }) {
			return fmt.Sprintf("the pull secrets %q", actual)
		}
		return ""
	})
}

package resolver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	registryapi "github.com/operator-framework/operator-registry/pkg/api"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// describe writes an install as "<catalog>/<channel>/<csv>[<<replaced csv>]".
func describe(installs []Install) (lines []string) {
	for _, i := range installs {
		line := fmt.Sprintf("%s/%s/%s", i.Source.Name, i.Bundle.ChannelName, i.Name)
		if i.Replaces != "" {
			line += "<" + i.Replaces
		}
		lines = append(lines, line)
	}
	return lines
}

func TestChannels(t *testing.T) {
	chain := []*registryapi.Bundle{entry("a", 1), entry("a", 2), entry("a", 3)}
	withAlpha := append(chain, entry("a", 9, in("alpha")))
	startedAtOne := Subscription{StartingCSV: "a.v1", Installed: "a.v1"}
	atOne := Subscription{Channel: "stable", Installed: "a.v1"}
	for name, test := range map[string]struct {
		entries []*registryapi.Bundle
		sub     Subscription
		planned string
		want    string
	}{
		"a new subscription gets the head":   {entries: chain, want: "home/stable/a.v3"},
		"no channel means the default one":   {entries: withAlpha, want: "home/stable/a.v3"},
		"a named channel":                    {entries: withAlpha, sub: Subscription{Channel: "alpha"}, want: "home/alpha/a.v9"},
		"startingCSV":                        {entries: chain, sub: Subscription{StartingCSV: "a.v2"}, want: "home/stable/a.v2"},
		"startingCSV counts only at first":   {entries: chain, sub: startedAtOne, want: "home/stable/a.v2<a.v1"},
		"upgrades go one version at a time":  {entries: chain, sub: atOne, want: "home/stable/a.v2<a.v1"},
		"a held subscription stays":          {entries: chain, sub: Subscription{Installed: "a.v1", Held: true}},
		"a planned version is not overtaken": {entries: chain, planned: "a.v2", want: "home/stable/a.v2"},
		"a version with no successor stays":  {entries: []*registryapi.Bundle{entry("a", 5)}, sub: atOne},
		"a skipped version is never installed": {
			entries: []*registryapi.Bundle{entry("a", 1), entry("a", 2), entry("a", 3, replaces("a.v1"), skips("a.v2"))},
			sub:     atOne, want: "home/stable/a.v3<a.v1",
		},
		"an installed version that is skipped upgrades": {
			entries: []*registryapi.Bundle{entry("a", 3, replaces(""), skips("a.v1"))}, sub: atOne, want: "home/stable/a.v3<a.v1",
		},
		"skipRange jumps to the head": {
			entries: []*registryapi.Bundle{entry("a", 1), entry("a", 2), entry("a", 3, skipRange(">=1.0.0 <3.0.0"))},
			sub:     atOne, want: "home/stable/a.v3<a.v1",
		},
		"skipRange leads neither to itself nor back": {
			entries: []*registryapi.Bundle{entry("a", 0, skipRange(">=0.0.0")), entry("a", 1, skipRange(">=0.0.0"))}, sub: atOne,
		},
		"no channel means no upgrade into another": {
			entries: []*registryapi.Bundle{entry("a", 1), entry("a", 2, in("alpha"))}, sub: Subscription{Installed: "a.v1"},
		},
		"no channel, and a start in another": {entries: withAlpha, sub: Subscription{StartingCSV: "a.v9"}, want: "home/alpha/a.v9"},
		"skipRange does not lead back from a version that the channel lacks": {
			entries: []*registryapi.Bundle{entry("a", 0, skipRange(">=0.0.0"))}, sub: atOne,
		},
		"a lost version comes back": {entries: chain, sub: Subscription{StartingCSV: "a.v1", Lost: "a.v2"}, want: "home/stable/a.v2"},
		"a lost version comes back from another channel": {
			entries: withAlpha, sub: Subscription{Channel: "stable", Lost: "a.v9"}, want: "home/alpha/a.v9",
		},
		"a lost version that is withdrawn gives way to its successor": {
			entries: []*registryapi.Bundle{entry("a", 1), entry("a", 2, with(typeDeprecated, "{}")), entry("a", 3), entry("a", 4)},
			sub:     Subscription{Lost: "a.v2"}, want: "home/stable/a.v3",
		},
		"a head that cannot be installed is passed over": {
			entries: []*registryapi.Bundle{entry("a", 1), entry("a", 2, requires("Absent")), entry("a", 3, with(typeDeprecated, "{}"))},
			want:    "home/stable/a.v1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.sub.Package = "a"
			p := Problem{Sources: home(test.entries...), Subscriptions: subscribe(test.sub), Planned: sets.New(test.planned)}
			if test.sub.Installed != "" {
				p.Installed = installed(entry("a", 1))
			}
			got, err := resolve(t, p)
			require.NoError(t, err)
			require.Equal(t, test.want, strings.Join(describe(got), " "))
		})
	}
}

func TestRequirements(t *testing.T) {
	libs := []*registryapi.Bundle{
		entry("lib", 1, provides("X")),
		entry("lib", 2, provides("X"), with(typeLabel, `{"label":"lts"}`), with("certified", "true")),
		entry("lib", 3, provides("X"), provides("Y")),
		entry("lib", 4),
		entry("lib", 9, in("alpha"), provides("X"), provides("Z")),
	}
	x, y, absent := `{"gvk":`+gvk("X")+`}`, `{"gvk":`+gvk("Y")+`}`, `{"gvk":`+gvk("Absent")+`}`
	compound := func(kind string, parts ...string) string {
		return fmt.Sprintf(`{%q:{"constraints":[%s]}}`, kind, strings.Join(parts, ","))
	}
	hasProperty := func(rule string) option { return constraint(`{"cel":{"rule":"properties.exists(p, ` + rule + `)"}}`) }
	const aboveFour = "p.type == 'olm.package' && semver_compare(p.value.version, '4.0.0') > 0"
	for name, test := range map[string]struct {
		needs option
		want  string
	}{
		"an API, nearest to the head": {requires("X"), "home/stable/lib.v3"},
		"an API of another channel":   {requires("Z"), "home/alpha/lib.v9"},
		"a package range":             {requiresPackage("lib", "<3.0.0"), "home/stable/lib.v2"},
		"a package dependency":        {dependency(typePackage, `{"packageName":"lib","version":"1.0.0"}`), "home/stable/lib.v1"},
		"a label dependency":          {dependency(typeLabel, `{"label":"lts"}`), "home/stable/lib.v2"},
		"an API dependency":           {dependency(typeAPI, gvk("Y")), "home/stable/lib.v3"},
		"all and not":                 {constraint(compound("all", x, compound("not", y))), "home/stable/lib.v2"},
		"any":                         {constraint(compound("any", absent, y)), "home/stable/lib.v3"},
		"a CEL rule":                  {hasProperty("p.type == 'certified'"), "home/stable/lib.v2"},
		"a CEL rule on versions":      {hasProperty(aboveFour), "home/alpha/lib.v9"},
	} {
		t.Run(name, func(t *testing.T) {
			sources := home(append(libs, entry("app", 1, test.needs))...)
			got, err := resolve(t, Problem{Sources: sources, Subscriptions: subscribe(Subscription{Package: "app"})})
			require.NoError(t, err)
			require.Equal(t, []string{"home/stable/app.v1", test.want}, describe(got))
			require.True(t, got[0].Subscribed)
			require.False(t, got[1].Subscribed)
		})
	}
}

func TestCatalogPreference(t *testing.T) {
	app, lib := entry("app", 1, requires("X")), entry("lib", 1, provides("X"))
	for name, test := range map[string]struct {
		sources []Source
		want    string
	}{
		"the requiring operator's own": {[]Source{source("away", 9, lib), source("home", 0, app, lib)}, "home"},
		"higher priority":              {append(home(app), source("a", 0, lib), source("olm/b", 1, lib)), "b"},
		"the namespace's own":          {append(home(app), source("olm/a", 0, lib), source("b", 0, lib)), "b"},
		"by name":                      {append(home(app), source("b", 0, lib), source("a", 0, lib)), "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := Problem{Namespace: "ns", Sources: test.sources, Subscriptions: subscribe(Subscription{Package: "app"})}
			got, err := resolve(t, p)
			require.NoError(t, err)
			require.Equal(t, test.want, got[1].Source.Name)
		})
	}
}

func TestInstalledOperatorsConstrainUpgrades(t *testing.T) {
	app, lib := entry("app", 1, requires("X")), entry("lib", 1, provides("X"))
	p := Problem{
		Installed:     installed(app, lib),
		Subscriptions: subscribe(Subscription{Package: "app", Installed: "app.v1"}, Subscription{Package: "lib", Installed: "lib.v1"}),
		Sources:       home(app, lib, entry("lib", 2, provides("Y"))),
	}
	got, err := resolve(t, p)
	require.NoError(t, err)
	require.Empty(t, got, "lib.v2 would take away an API that app.v1 needs")

	p.Sources = home(app, entry("app", 2, requires("Y")), lib, entry("lib", 2, provides("Y")))
	got, err = resolve(t, p)
	require.NoError(t, err)
	require.Equal(t, []string{"home/stable/app.v2<app.v1", "home/stable/lib.v2<lib.v1"}, describe(got))
}

func TestHandMadeCSVProvides(t *testing.T) {
	csv := &v1alpha1.ClusterServiceVersion{}
	csv.Name = "by-hand"
	csv.Spec.CustomResourceDefinitions.Owned = []v1alpha1.CRDDescription{{Name: "xs.example.com", Version: "v1", Kind: "X"}}
	got, err := resolve(t, Problem{
		Installed: []*v1alpha1.ClusterServiceVersion{csv}, Subscriptions: subscribe(Subscription{Package: "app"}),
		Sources: home(entry("app", 1, requires("X")), entry("lib", 1, provides("X"))),
	})
	require.NoError(t, err)
	require.Equal(t, []string{"home/stable/app.v1"}, describe(got))
}

func TestConflictsNameOnlyTheirCauses(t *testing.T) {
	sources := home(
		entry("bystander", 1), entry("a", 1, provides("X")), entry("b", 1, provides("X")),
		entry("needy", 1, constraint(`{"failureMessage":"buy a licence","gvk":`+gvk("Absent")+`}`)),
		entry("broken", 1, requiresPackage("a", "banana")),
	)
	for name, test := range map[string]struct {
		subs      []Subscription
		installed []*v1alpha1.ClusterServiceVersion
		want      []string
	}{
		"package": {
			subs: []Subscription{{Package: "x"}},
			want: []string{"subscription x names package x, which catalog ns/home does not hold"},
		},
		"channel": {
			subs: []Subscription{{Package: "a", Channel: "x"}},
			want: []string{"subscription a names channel x, which package a in catalog ns/home does not have"},
		},
		"startingCSV": {
			subs: []Subscription{{Package: "a", StartingCSV: "x"}},
			want: []string{"subscription a starts at x, which its channel does not hold"},
		},
		"catalog": {
			subs: []Subscription{{Package: "a", Source: types.NamespacedName{Namespace: "other", Name: "home"}}},
			want: []string{"subscription a names catalog other/home, which does not exist or is not visible from namespace ns"},
		},
		"requirement": {
			subs: []Subscription{{Package: "needy"}},
			want: []string{"subscription needy needs needy.v1",
				"needy.v1 requires an operator that provides Absent (example.com/v1) (buy a licence), and there is none"},
		},
		"two providers": {
			subs: []Subscription{{Package: "a"}, {Package: "b"}},
			want: []string{"subscription a needs a.v1", "subscription b needs b.v1",
				"package a and package b cannot both provide X (example.com/v1)"},
		},
		"a CSV left behind": {
			subs: []Subscription{{Package: "a"}}, installed: installed(entry("a", 0)),
			want: []string{"a.v0 is installed and belongs to no subscription", "subscription a needs a.v1",
				"only one version of package a can be installed"},
		},
		"an invalid property": {
			subs: []Subscription{{Package: "broken"}},
			want: []string{"subscription broken needs broken.v1",
				`broken.v1 has an invalid olm.package.required property: Could not get version from string: "banana"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			subs := subscribe(append(test.subs, Subscription{Package: "bystander"})...)
			_, err := resolve(t, Problem{Namespace: "ns", Sources: sources, Subscriptions: subs, Installed: test.installed})
			var conflict *Unsatisfiable
			require.ErrorAs(t, err, &conflict)
			require.ElementsMatch(t, test.want, conflict.Facts)
		})
	}
}

func TestBrokenChannels(t *testing.T) {
	for want, entries := range map[string][]*registryapi.Bundle{
		"has 2 [a.v1, a.v3]": {entry("a", 1), entry("a", 3)},
		"has 0":              {entry("a", 1, replaces("a.v2")), entry("a", 2)},
		"cycle":              {entry("a", 1, replaces("a.v2")), entry("a", 2), entry("a", 3)},
	} {
		sources := home(append(entries, entry("b", 1))...)
		_, err := resolve(t, Problem{Sources: sources, Subscriptions: subscribe(Subscription{Package: "a"})})
		require.ErrorContains(t, err, want)
		_, err = resolve(t, Problem{Sources: sources, Subscriptions: subscribe(Subscription{Package: "b"})})
		require.NoError(t, err, "other packages are not affected")
	}
}

func TestALostVersionThatIsGoneIsNeverFollowedByAnEarlierOne(t *testing.T) {
	named := func(b *registryapi.Bundle) { b.CsvName, b.Replaces = "a.v"+b.Version, "" }
	p := Problem{Subscriptions: subscribe(Subscription{Package: "a", StartingCSV: "a.v1.0.0", Lost: "a.v2.0.0"})}

	p.Sources = home(entry("a", 1, named))
	_, err := resolve(t, p)
	require.ErrorContains(t, err, "subscription a had a.v2.0.0, and its channel holds no version as new")

	p.Sources = home(entry("a", 1, named), entry("a", 5, named, replaces("a.v1.0.0")))
	got, err := resolve(t, p)
	require.NoError(t, err)
	require.Equal(t, []string{"home/stable/a.v5.0.0"}, describe(got))
}

func TestVersionsThatCannotRunArePassedOver(t *testing.T) {
	entries := []*registryapi.Bundle{
		entry("app", 1, requiresPackage("lib", "1.0.0")), entry("app", 2, requiresPackage("lib", "2.0.0")),
		entry("app", 3, requiresPackage("lib", "2.0.0")), entry("lib", 1), entry("lib", 2),
	}
	for _, test := range []struct {
		unfit, want string
		installed   []*registryapi.Bundle
	}{
		{unfit: "", want: "app.v3 lib.v2"},
		{unfit: "app.v3", want: "app.v2 lib.v2"},
		{unfit: "lib.v2", want: "app.v1 lib.v1"},
		{unfit: "app.v1 app.v2 app.v3", want: "app.v3 lib.v2"},
		{unfit: "app.v3 lib.v1 lib.v2", want: "app.v2 lib.v2"},
		{unfit: "app.v3", installed: []*registryapi.Bundle{entries[1], entries[4]}},
	} {
		sub := Subscription{Package: "app"}
		if test.installed != nil {
			sub.Installed = test.installed[0].CsvName
		}
		got, err := resolve(t, Problem{
			Sources: home(entries...), Subscriptions: subscribe(sub), Installed: installed(test.installed...),
			CanRun: func(_ types.NamespacedName, b *registryapi.Bundle) (bool, error) {
				return !strings.Contains(test.unfit, b.CsvName), nil
			},
		})
		require.NoError(t, err)
		require.Equal(t, test.want, strings.ReplaceAll(strings.Join(describe(got), " "), "home/stable/", ""), "%+v", test)
	}
}

func TestAnUnknownDefaultChannelIsNotGuessed(t *testing.T) {
	sources := home(entry("app", 1, requires("X")), entry("lib", 1, provides("X")), entry("lib", 9, in("alpha"), provides("X")))
	delete(sources[0].Catalog.packages, "app")
	delete(sources[0].Catalog.packages, "lib")
	for _, pkg := range []string{"app", "lib"} {
		_, err := resolve(t, Problem{Sources: sources, Subscriptions: subscribe(Subscription{Package: pkg})})
		require.EqualError(t, err, "catalog ns/home does not say which channel of package lib is the default")
	}
	named := subscribe(Subscription{Package: "app"}, Subscription{Package: "lib", Channel: "stable"})
	got, err := resolve(t, Problem{Sources: sources, Subscriptions: named})
	require.NoError(t, err)
	require.Equal(t, []string{"home/stable/app.v1", "home/stable/lib.v1"}, describe(got))
}

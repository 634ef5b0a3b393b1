package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmconform/olmconform/internal/spec/scenario"
)

// reach says what an action needs.
type reach int

const (
	anywhere reach = iota
	// ownTraffic needs the fault proxy.
	ownTraffic
	// wholeTarget needs the proxy too, and is felt by all scenarios.
	wholeTarget
)

// action is something that administrators, tenants or clusters do.
type action struct {
	name   string
	weight int
	reach  reach
	// step returns nil if the action makes no sense for that site and package. Otherwise it brings the model up to date.
	step func(m *model, s *site, pkg string) *scenario.Step
}

var actions = []action{
	{"subscribe", 16, anywhere, subscribe},
	{"approve", 12, anywhere, approve},
	{"change channel", 4, anywhere, changeSubscription(func(m *model, _ *site, _ string) []string {
		return []string{"channel", pick(m, "stable", "fast", "fast")}
	})},
	{"change config", 4, anywhere, changeSubscription(func(m *model, _ *site, _ string) []string { return someConfig(m) })},
	{"change approval", 1, anywhere, changeSubscription(func(_ *model, s *site, pkg string) []string {
		s.manual[pkg] = !s.manual[pkg]
		return []string{"approval", map[bool]string{true: "Manual", false: "Automatic"}[s.manual[pkg]]}
	})},
	{"unsubscribe", 3, anywhere, unsubscribe},
	{"publish", 9, anywhere, publish},
	{"withdraw", 1, anywhere, withdraw},
	{"delete CSV", 5, anywhere, deleteCSV},
	{"delete component", 4, anywhere, ofRunning(deleteComponent)},
	{"delete plan", 1, anywhere, ofRunning(func(_ *model, s *site, _ string) *scenario.Step {
		return say(`the InstallPlan "*" in %q is deleted`, s.name)
	})},
	{"delete catalog's pod", 1, anywhere, ofRunning(func(_ *model, s *site, _ string) *scenario.Step {
		return say(`the catalog %q's pod is deleted`, s.name)
	})},
	{"edit Deployment", 2, anywhere, ofRunning(func(m *model, s *site, pkg string) *scenario.Step {
		return say(`the Deployment %q in %q %s`, pkg, s.name, pick(m, "is tampered with", "is restarted", "is scaled to 2"))
	})},
	{"strip labels", 2, anywhere, ofRunning(func(m *model, s *site, pkg string) *scenario.Step {
		object := fmt.Sprintf(`the RoleBinding "%s*" in %q`, pkg, pick(m, s.name, tenant, tenant))
		return say("%s loses its labels and annotations", object)
	})},
	{"add key", 3, anywhere, ofRunning(func(m *model, s *site, pkg string) *scenario.Step {
		return say(`a user adds the key "password" to the %s %q in %q`, m.dataKindOf(s, pkg), pkg, s.name)
	})},
	{"store object", 3, anywhere, ofRunning(func(m *model, s *site, pkg string) *scenario.Step {
		return say(`a %q of size 3%s is stored in %q`, kindOf[pkg], pick(m, "", ` with the field "colour"`), s.name)
	})},
	{"own a name", 1, anywhere, func(m *model, s *site, pkg string) *scenario.Step {
		kind := pick(m, "Deployment", "Deployment", "ConfigMap", "Secret", "Service")
		return say(`a user has made the %s %q in %q`, kind, pick(m, pkg, pkg, pkg+"-helper"), s.name)
	}},
	{"retarget", 5, anywhere, retarget},
	{"delete group", 1, anywhere, deleteGroup},
	{"upset writes", 1, ownTraffic, fault(func(m *model) string {
		return "each write by the target first " + pick(m, "meets 409", "meets 429", "meets 500", "loses its reply")
	})},
	{"delay watch", 5, wholeTarget, fault(func(m *model) string {
		resource := pick(m, "subscriptions", "installplans", "clusterserviceversions", "deployments", "operatorgroups")
		return fmt.Sprintf("the target sees %q 1 second late", resource)
	})},
	{"end fault", 6, ownTraffic, func(m *model, _ *site, _ string) *scenario.Step {
		if !m.faulty {
			return nil
		}
		m.faulty = false
		return say("the fault ends")
	}},
	{"expire watches", 4, wholeTarget, func(m *model, _ *site, _ string) *scenario.Step {
		m.faulty = false
		return say("the target's watches %s", pick(m, "are cut", "expire"))
	}},
	{"kill target", 6, wholeTarget, switchTarget(true, "killed")},
	{"start target", 20, wholeTarget, switchTarget(false, "started again")},
}

// tenant is a namespace that groups target, and in which nothing is installed.
const tenant = "east"

func say(format string, arguments ...any) *scenario.Step {
	return &scenario.Step{Text: fmt.Sprintf(format, arguments...)}
}

func with(step *scenario.Step, table ...[]string) *scenario.Step {
	step.Table = table
	return step
}

func someConfig(m *model) []string {
	return pick(m, []string{"env", "LEVEL=debug"}, []string{"env", "MODE=quiet"}, []string{"resources", "requests 5m/20Mi"},
		[]string{"volumes", "logs"}, []string{"annotations", "team=blue"}, []string{"tolerations", "zone=west"}, []string{"config", "none"})
}

func subscribe(m *model, s *site, pkg string) *scenario.Step {
	if s.subscribed[pkg] {
		return nil
	}
	s.subscribed[pkg], s.running[pkg], s.manual[pkg], s.hasGroup = true, true, m.chance(0.2), !s.lostGroup
	s.running[wick] = s.running[wick] || slices.ContainsFunc(m.releases[pkg], func(r release) bool { return r["depends on"] != "" })
	table := [][]string{{"catalog", s.name}}
	if m.chance(0.6) {
		table = append(table, []string{"channel", "fast"})
	}
	if m.chance(0.3) {
		table = append(table, []string{"starting version", versionAt(s.oldest[pkg])})
	}
	if s.manual[pkg] {
		table = append(table, []string{"approval", "Manual"})
	}
	if m.chance(0.3) {
		table = append(table, someConfig(m))
	}
	return with(say("a subscription to %q is created in %q with:", pkg, s.name), table...)
}

func approve(_ *model, s *site, pkg string) *scenario.Step {
	if !s.subscribed[pkg] || !s.manual[pkg] {
		return nil
	}
	return say(`the InstallPlan "*" in %q is approved`, s.name)
}

// changeSubscription also changes one that OLM may have made for a dependency.
func changeSubscription(setting func(*model, *site, string) []string) func(*model, *site, string) *scenario.Step {
	return func(m *model, s *site, pkg string) *scenario.Step {
		if !s.maySubscribeTo(pkg) {
			return nil
		}
		return with(say("the subscription to %q in %q is changed to:", pkg, s.name), setting(m, s, pkg))
	}
}

func (s *site) maySubscribeTo(pkg string) bool {
	return s.subscribed[pkg] || s.running[pkg] && pkg == wick && s.subscribed[lamp]
}

func unsubscribe(_ *model, s *site, pkg string) *scenario.Step {
	if !s.maySubscribeTo(pkg) {
		return nil
	}
	s.subscribed[pkg] = false
	return say("the subscription to %q in %q is deleted", pkg, s.name)
}

func publish(m *model, s *site, pkg string) *scenario.Step {
	next := s.newest[pkg] + 1
	if next == releasesPerPackage || !s.running[pkg] {
		return nil
	}
	s.newest[pkg] = next
	return with(say("the catalog %q adds:", s.name), tableOf(m.releases[pkg][next])...)
}

// withdraw takes an end of the chain, since a catalog with a gap is invalid.
func withdraw(m *model, s *site, pkg string) *scenario.Step {
	gone := s.oldest[pkg]
	if gone == s.newest[pkg] {
		return nil
	}
	if m.chance(0.5) {
		s.oldest[pkg]++
	} else {
		gone = s.newest[pkg]
		s.newest[pkg]--
	}
	return say("the catalog %q withdraws %q %s", s.name, pkg, versionAt(gone))
}

func ofRunning(step func(*model, *site, string) *scenario.Step) func(*model, *site, string) *scenario.Step {
	return func(m *model, s *site, pkg string) *scenario.Step {
		if !s.running[pkg] {
			return nil
		}
		return step(m, s, pkg)
	}
}

func deleteCSV(_ *model, s *site, pkg string) *scenario.Step {
	if !s.running[pkg] {
		return nil
	}
	s.running[pkg] = s.maySubscribeTo(pkg)
	return say(`the ClusterServiceVersion "%s.*" in %q is deleted`, pkg, s.name)
}

// dataKindOf is the kind of object with keys that the package is likely to have shipped.
func (m *model) dataKindOf(s *site, pkg string) string {
	if strings.Contains(m.releases[pkg][s.newest[pkg]]["ships"], "Secret") {
		return "Secret"
	}
	return "ConfigMap"
}

func deleteComponent(m *model, s *site, pkg string) *scenario.Step {
	kind := pick(m, "Deployment", "Deployment", "ServiceAccount", "Role", "RoleBinding", "Service", "OperatorCondition", m.dataKindOf(s, pkg))
	return say(`the %s "%s*" in %q is deleted`, kind, pkg, s.name)
}

func retarget(m *model, s *site, _ string) *scenario.Step {
	how := "changed to"
	if !s.hasGroup {
		how = "created with"
	}
	s.hasGroup, s.lostGroup = true, false
	own := []string{s.name, s.name + "-2", s.name + ", " + s.name + "-2", tenant, s.name + ", " + tenant}
	return with(say("the OperatorGroup in %q is %s:", s.name, how), []string{"targets", pick(m, append(own, "north, south")...)})
}

func deleteGroup(_ *model, s *site, _ string) *scenario.Step {
	if !s.hasGroup {
		return nil
	}
	s.hasGroup, s.lostGroup = false, true
	return say("the OperatorGroup in %q is deleted", s.name)
}

func fault(text func(*model) string) func(*model, *site, string) *scenario.Step {
	return func(m *model, _ *site, _ string) *scenario.Step {
		if m.faulty {
			return nil
		}
		m.faulty = true
		return say("%s", text(m))
	}
}

func switchTarget(kill bool, words string) func(*model, *site, string) *scenario.Step {
	return func(m *model, _ *site, _ string) *scenario.Step {
		if m.killed == kill {
			return nil
		}
		m.killed = kill
		return say("the target is %s", words)
	}
}

package steps

import (
	"regexp"
	"slices"
	"strings"
)

// needsExclusive ends the meaning of a sentence that others could always notice.
const needsExclusive = "Needs `@exclusive`."

var inSharedNamespace = regexp.MustCompile(` in (?:"[^"]+"(?:, | and ))*"(global|kube-system)"`)

// noticeable says what a step does that other scenarios, or a cluster's users, could notice, or returns "".
func noticeable(d definition, text string, arguments []any) string {
	if !d.action {
		return ""
	}
	if strings.HasSuffix(d.meaning, needsExclusive) {
		return "acts on the whole cluster"
	}
	if match := inSharedNamespace.FindStringSubmatch(text); match != nil {
		return "acts in the namespace " + match[1]
	}
	for _, argument := range arguments {
		var bundles offers
		switch argument := argument.(type) {
		case catalogKind:
			if argument.is("global") {
				return "makes a global catalog"
			}
		case groupTable:
			if mayTargetEverything(argument.settings, strings.HasSuffix(text, "created with:")) {
				return "has an OperatorGroup target all namespaces"
			}
		case offers:
			bundles = argument
		case traitTable:
			bundles = offers{argument.settings}
		}
		// While an API service is unavailable, no namespace of the cluster can finish being deleted.
		if slices.ContainsFunc(bundles, func(traits settings) bool { return traits["api service"] != "" }) {
			return "registers an API service"
		}
	}
	return ""
}

// mayTargetEverything follows OLM, for which a group with neither targets nor a selector is for all namespaces.
func mayTargetEverything(group settings, created bool) bool {
	targets, selector := group["targets"], group["selector"]
	if len(targetAliases(targets)) > 0 || unlessNone(selector) != "" {
		return false
	}
	return created || targets != "" || selector != ""
}

package steps

import (
	"fmt"
	"strings"
)

const referenceIntroduction = `# Steps

This page is the output of ` + "`olmconform steps`" + `. [Writing scenarios](scenarios.md) explains names, namespaces and deadlines.

In a sentence, [this] is optional, (a|b) and a/b are choices, and a final colon takes a table. Any step may follow
Given, When or Then. An assertion waits until it holds, and may end with any of these, in this order:

| Ending | Meaning |
|---|---|
| within 10 seconds | it must hold that soon after the last Given or When step |
| once the retry window is over, once the install time-out is over | the wait includes that timer of the target |
| , and no sooner | after a timer: nine tenths of it must have passed since the last Given or When step |
| , and stays so | it must then hold without a lapse for two seconds |

An action may begin with "if possible,". It then waits for nothing, and is passed over if it cannot be done.

| Parameter | Example |
|---|---|
| {name}, {names} | "north"; "north", "south" and "west" |
| {word}, {words}, {number} | Failed; Pending, Installing and Succeeded; 3 |
| {version}, {bundle}, {bundles} | 1.0.0; "lantern" 1.0.0; "lantern" 1.0.0 and "lib" 2.1.0 |
| {object} | one of the following, then perhaps: in "north" |

`

// Reference is the vocabulary as Markdown: each sentence with an example, and what tables may hold.
func Reference() string {
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	page.WriteString("| {object} | Meaning |\n|---|---|\n")
	for _, form := range objectForms {
		fmt.Fprintf(&page, "| %s | %s |\n", form.example, form.meaning)
	}
	for _, t := range topics() {
		fmt.Fprintf(&page, "\n## %s\n", t.title)
		for _, s := range t.sentences {
			fmt.Fprintf(&page, "\n`%s`\n", s.template)
			if s.meaning != "" {
				fmt.Fprintf(&page, "%s\n", s.meaning)
			}
			fmt.Fprintf(&page, "\n    %s\n", strings.ReplaceAll(s.example, "\n", "\n      "))
		}
	}
	page.WriteString("\n## Tables\n\nLists are separated by commas. An empty cell says nothing, and `none` takes a setting away.\n")
	writeDictionary(&page, "Bundle traits",
		"The columns after `offering:` and `adds:`, and the rows after `by hand with:`. Pod settings may be used too.", bundleTraits)
	writeDictionary(&page, "Catalog settings",
		"`node selector`, `tolerations` and the affinities of the pod settings may be used too.", catalogSettings)
	writeDictionary(&page, "Subscription settings", "Pod settings may be used too; they go into `spec.config`.", subscriptionSettings)
	writeDictionary(&page, "Pod settings",
		"After `runs with these settings:` each listed entry must be there exactly once, in every container. "+
			"`no KEY` must be absent, and other entries may be present.", podSettings)
	writeDictionary(&page, "Pod facts", "These may also follow `runs with these settings:`.", podFacts)
	writeDictionary(&page, "OperatorGroup settings", "", groupSettings)
	writeDictionary(&page, "ServiceAccount settings", "", accountSettings)
	return page.String()
}

func writeDictionary[T any](page *strings.Builder, title, note string, entries dictionary[T]) {
	fmt.Fprintf(page, "\n### %s\n\n", title)
	if note != "" {
		fmt.Fprintf(page, "%s\n\n", note)
	}
	page.WriteString("| Name | Example | Meaning |\n|---|---|---|\n")
	for _, e := range entries {
		fmt.Fprintf(page, "| %s | `%s` | %s |\n", e.name, e.example, e.meaning)
	}
}

package steps

// Templates returns the template of every sentence.
func Templates() []string { return templatesOf(definitions()) }

// TemplatesMatching returns those that a step's text fits.
func TemplatesMatching(text string) []string { return templatesOf(matchingDefinitions(text)) }

func templatesOf(all []definition) (templates []string) {
	for _, d := range all {
		templates = append(templates, d.template)
	}
	return templates
}

package cli

import (
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/commands/check"
	"github.com/olmconform/olmconform/internal/run"
	"github.com/olmconform/olmconform/internal/spec/scenario"
	"github.com/olmconform/olmconform/steps"
)

var errNeedsExclusive = errors.New(
	"installing a bundle adds CRDs and webhooks to the whole cluster; allow that with --exclusive, or choose --tags @valid")

type checkFlags struct {
	sessionFlags
	check     check.Options
	tags      string
	exclusive bool
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check PATH|IMAGE...",
		Short: "Validate, install, upgrade and remove your own bundles or catalog",
		Long: `Validate, install, upgrade and remove your own bundles or catalog.

PATH is a bundle's folder, a folder of bundles, a package-manifest folder, a file-based catalog, a
ConfigMap catalog, or an image archive. IMAGE is a bundle or catalog image, with its registry and a
tag or digest. Each one given is judged on its own.

In the sandbox an operator's own containers do not run; with --cluster kind they do.`,
		Example: `  olmconform check ./bundle
  olmconform check ./bundle --catalog ./catalog --pull     # with dependencies and earlier versions
  olmconform check registry.example/catalog:latest --package lantern --pull
  olmconform check ./bundle --cluster kind --time-scale 5 --report-dir report`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, subjects []string) error {
			session, err := f.plan(command, subjects)
			if err != nil {
				return err
			}
			return conduct(command, session)
		},
	}
	f.register(command)
	flags := command.Flags()
	flags.StringArrayVar(&f.check.Catalogs, "catalog", nil,
		"`path or image` with dependencies, earlier versions, or the bundles that a catalog names; may be repeated")
	flags.StringArrayVar(&f.check.Packages, "package", nil, "judge only the package with this `name`; may be repeated")
	flags.BoolVar(&f.check.Pull, "pull", false, "pull the bundle images that catalogs name; without it, their bundles are not checkable")
	flags.StringVar(&f.tags, "tags", "", "tag `expression` over @valid, @install, @guarantees and @upgrade")
	flags.BoolVar(&f.exclusive, "exclusive", false,
		"allow installs on an existing cluster, where others could notice their CRDs and webhooks")
	return command
}

func (f *checkFlags) plan(command *cobra.Command, subjects []string) (run.Session, error) {
	session, err := f.session(command)
	if err != nil {
		return session, err
	}
	f.check.Subjects, f.check.Progress = subjects, command.ErrOrStderr()
	loaded, err := check.Load(command.Context(), f.check)
	if err != nil {
		return session, err
	}
	if session.Scenarios, err = (scenario.Selection{Tags: f.tags, Exclusive: true}).Apply(loaded.Scenarios()); err != nil {
		return session, err
	}
	installs := slices.ContainsFunc(session.Scenarios, func(s scenario.Scenario) bool { return s.Has(scenario.Exclusive) })
	if installs && session.Bed.Cluster == cluster.Existing && !f.exclusive {
		return session, errNeedsExclusive
	}
	if f.tags != "" {
		session.Filter = "--tags " + f.tags
	}
	session.Subject = strings.Join(subjects, ", ")
	command.SetContext(steps.WithSources(command.Context(), loaded.Sources))
	if installs && session.Bed.Cluster == cluster.Sandbox {
		command.PrintErrln("In the sandbox an operator's own containers do not run; use --cluster kind to run them.")
	}
	session.Rerun = recheckCommand(command.Flags(), len(subjects) > 1)
	return session, nil
}

// recheckCommand names only the scenario's own subject, alone with which its id has no prefix.
func recheckCommand(flags *pflag.FlagSet, prefixed bool) func(scenario.Scenario) string {
	words := []string{"olmconform", "check"}
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if !slices.Contains([]string{"tags", "report-dir"}, flag.Name) {
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return func(s scenario.Scenario) string {
		id := s.ID
		if prefixed {
			_, id, _ = strings.Cut(id, "/")
		}
		return shellescape.QuoteCommand(slices.Concat(words, []string{"--tags=" + scenario.IDPrefix + id, "--", s.File}))
	}
}

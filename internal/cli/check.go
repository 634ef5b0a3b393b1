package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/commands/check"
	"github.com/olmconform/olmconform/internal/report"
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
	list      bool
}

func newCheckCommand() *cobra.Command {
	var f checkFlags
	command := &cobra.Command{
		Use:   "check PATH|IMAGE...",
		Short: "Validate, install, upgrade and remove your own bundles or catalog",
		Long: `Validate, install, upgrade and remove your own bundles or catalog.

PATH is a bundle's folder, a project's root, a folder of bundles with any ci.yaml or catalog
templates, a package-manifest folder, a file-based catalog, a ConfigMap catalog, or an image archive.
IMAGE is a bundle or catalog image, with its registry and a tag or digest. Each one given is judged
on its own.

In the sandbox an operator's own containers do not run; with --cluster kind they do.

Exit status: 0 no fault; 1 a fault; 2 it cannot be read; 4 no fault, but it could not be installed.`,
		Example: `  olmconform check ./bundle
  olmconform check ./bundle --catalog ./catalog --pull     # with dependencies and earlier versions
  olmconform check operators/lantern --tags @latest        # only today's release
  olmconform check ./bundle --platform openshift --apply secret.yaml
  olmconform check registry.example/catalog:latest --package lantern --pull
  olmconform check ./bundle --cluster kind --time-scale 5 --report-dir report`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, subjects []string) error {
			session, err := f.plan(command, subjects)
			if err != nil {
				return err
			}
			if f.list {
				return listScenarios(command.OutOrStdout(), session.Scenarios)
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
	flags.StringArrayVar(&f.check.Prerequisites, "apply", nil,
		"`file` of objects to create before each install, such as a Secret or another project's CRDs; may be repeated")
	flags.StringVar(&f.check.Platform, "platform", check.Kubernetes, "what the cluster acts as: kubernetes or openshift")
	complete(command, "platform", cobra.ShellCompDirectiveNoFileComp, check.Kubernetes, check.OpenShift)
	flags.StringVar(&f.tags, "tags", "", "tag `expression` over @valid, @install, @guarantees, @upgrade and @latest")
	flags.BoolVar(&f.list, "list", false, "print the scenarios' ids, and run nothing")
	flags.BoolVar(&f.exclusive, "exclusive", false,
		"allow installs on an existing cluster, where others could notice their CRDs and webhooks")
	return command
}

func (f *checkFlags) plan(command *cobra.Command, subjects []string) (run.Session, error) {
	session, err := f.session(command)
	if err != nil {
		return session, err
	}
	if f.check.Platform == check.OpenShift && session.Bed.Cluster == cluster.Existing {
		return session, errors.New("--platform openshift is for the sandbox and kind; an existing cluster is taken as it is")
	}
	f.check.Subjects, f.check.Progress = subjects, command.ErrOrStderr()
	loaded, err := check.Load(command.Context(), f.check)
	if err != nil {
		return session, err
	}
	plan := loaded.Plan()
	if session.Scenarios, err = (scenario.Selection{Tags: f.tags, Exclusive: true}).Apply(plan.Scenarios); err != nil {
		return session, err
	}
	installs := !f.list && slices.ContainsFunc(session.Scenarios, check.NeedsCluster)
	if installs && session.Bed.Cluster == cluster.Existing && !f.exclusive {
		return session, errNeedsExclusive
	}
	if f.tags != "" {
		session.Filter = "--tags " + f.tags
	}
	session.Subject = strings.Join(subjects, ", ")
	command.SetContext(steps.WithSources(command.Context(), loaded.Sources))
	session.Screen = func(ctx context.Context, selected []scenario.Scenario) []report.Scenario {
		settled := plan.Screen(ctx, selected)
		if len(settled) < len(selected) && session.Bed.Cluster == cluster.Sandbox {
			command.PrintErrln("In the sandbox an operator's own containers do not run; use --cluster kind to run them.")
		}
		return settled
	}
	session.Rerun = recheckCommand(command.Flags(), len(subjects) > 1)
	return session, nil
}

func listScenarios(out io.Writer, scenarios []scenario.Scenario) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, s := range scenarios {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.ID, strings.Join(s.Tags, " "), s.Name)
	}
	return table.Flush()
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

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/cobra"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/olmconform/olmconform/fixtures/images"
	"github.com/olmconform/olmconform/internal/bed/cluster"
	"github.com/olmconform/olmconform/internal/bed/inventory"
	"github.com/olmconform/olmconform/internal/bed/target"
)

type imagesFlags struct {
	cluster, target, nodeImage, binaries string
	export, tag                          string
	push                                 bool
}

func newImagesCommand() *cobra.Command {
	var f imagesFlags
	command := &cobra.Command{
		Use:   "images [IMAGE]",
		Short: "List or export the images that a run on a real cluster needs",
		Long: `images lists every image that a run needs, or the one named, and where it comes from. Only those
marked "pulled" must be mirrored beforehand: a run publishes the others itself. It also builds each
scenario's catalog and bundle images as it goes, from nothing but olm-fixture.`,
		Example: `  olmconform images --cluster kind --export images.tar
  olmconform images olm-reference:latest --tag registry.example.com/olm-reference:v1 --push`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	flags := command.Flags()
	flags.StringVar(&f.cluster, "cluster", string(cluster.Existing), "where the run will be: existing, or kind, which adds the node image")
	flags.StringVar(&f.target, "target", target.Reference, "what the run will judge: reference, none, installed or a target file")
	flags.StringVar(&f.nodeImage, "node-image", "", "kind's node `image` (default kind's own)")
	flags.StringVar(&f.binaries, "image-binaries", "", "`folder` with the static Linux programs that go into images")
	flags.StringVar(&f.export, "export", "", "write the images to an archive `file` that docker and podman load")
	flags.StringVar(&f.tag, "tag", "", "give IMAGE this `name`")
	flags.BoolVar(&f.push, "push", false, "push IMAGE to the registry that --tag names, for each architecture that has programs")
	complete(command, "cluster", cobra.ShellCompDirectiveNoFileComp, string(cluster.Existing), string(cluster.KinD))
	return command
}

func (f *imagesFlags) validate(args []string) error {
	switch kind := cluster.Kind(f.cluster); {
	case kind != cluster.KinD && kind != cluster.Existing:
		return fmt.Errorf("--cluster must be existing or kind, not %q; a sandbox needs no images", f.cluster)
	case f.nodeImage != "" && kind != cluster.KinD:
		return errors.New("--node-image applies only to --cluster kind")
	case f.tag != "" && len(args) == 0:
		return errors.New("--tag needs the name of one IMAGE")
	case f.push && f.tag == "":
		return errors.New("--push needs --tag")
	}
	return nil
}

func (f *imagesFlags) run(command *cobra.Command, args []string) error {
	if err := f.validate(args); err != nil {
		return err
	}
	var tag name.Tag
	if f.tag != "" {
		// A short name would be pushed to a public registry.
		var options []name.Option
		if f.push {
			options = append(options, name.StrictValidation)
		}
		var err error
		if tag, err = name.NewTag(f.tag, options...); err != nil {
			return fmt.Errorf("--tag must be REGISTRY/PATH:TAG: %w", err)
		}
	}
	entries, err := f.list(command, args)
	if err != nil {
		return err
	}
	if f.push {
		if err := inventory.Push(command.Context(), entries[0], tag); err != nil {
			return unavailable(err)
		}
	}
	if f.tag != "" {
		entries[0].Name = f.tag
	}
	if f.export != "" {
		if err := inventory.Export(command.Context(), entries, f.export); err != nil {
			return unavailable(err)
		}
	}
	return printImages(command.OutOrStdout(), entries)
}

func (f *imagesFlags) list(command *cobra.Command, args []string) ([]inventory.Entry, error) {
	spec, err := target.Load(f.target)
	if err != nil {
		return nil, err
	}
	builder, err := images.Load(f.binaries)
	if err != nil {
		return nil, err
	}
	if f.push { // An archive can hold only one architecture under a name.
		if builder, err = builder.For(builder.Architectures()...); err != nil {
			return nil, err
		}
	}
	nodeImage := ""
	if cluster.Kind(f.cluster) == cluster.KinD {
		nodeImage = cmp.Or(f.nodeImage, defaults.Image)
	}
	entries, err := inventory.List(command.Context(), spec, builder, nodeImage)
	if err != nil || len(args) == 0 {
		return entries, err
	}
	i := slices.IndexFunc(entries, func(entry inventory.Entry) bool { return entry.Name == args[0] })
	if i < 0 {
		return nil, fmt.Errorf("the run needs no image %q; leave the name out to see those that it does", args[0])
	}
	return entries[i : i+1], nil
}

func printImages(out io.Writer, entries []inventory.Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "IMAGE\tSOURCE\tDIGEST")
	for _, entry := range entries {
		digest := "-"
		if entry.Image != nil {
			hash, err := images.Published(entry.Image).Digest()
			if err != nil {
				return fmt.Errorf("reading %s: %w", entry.Name, err)
			}
			digest = hash.String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Name, entry.Source, digest)
	}
	return table.Flush()
}

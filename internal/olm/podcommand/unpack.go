package podcommand

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/olmconform/olmconform/internal/olm/bundle"
)

// Bundle returns the command "bundle", with "extract -m DIR -n NAMESPACE -c CONFIGMAP [-z]" below it.
func Bundle() *cobra.Command {
	extract := &cobra.Command{Use: "extract", Short: "Put a bundle's files into a ConfigMap", Args: cobra.NoArgs}
	target := addConfigMapFlags(extract)
	dir := extract.Flags().StringP("manifestsdir", "m", "/", "folder that holds manifests/ and metadata/")
	var packing bundle.Packing
	extract.Flags().BoolVarP(&packing.Compress, "gzip", "z", false, "compress the files")
	extract.Flags().BoolVar(&packing.ManifestsOnly, "manifests-only", false, "leave out the files in metadata/")
	extract.RunE = func(command *cobra.Command, _ []string) error {
		client, err := target.client()
		if err != nil {
			return err
		}
		// A link in the bundle must not lead to the pod's token.
		root, err := os.OpenRoot(*dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			cm, err := client.Get(command.Context(), target.name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if err := bundle.ToConfigMap(root.FS(), cm, packing); err != nil {
				return err
			}
			if image := os.Getenv("CONTAINER_IMAGE"); image != "" {
				metav1.SetMetaDataAnnotation(&cm.ObjectMeta, bundle.SourceImageAnnotation, image)
			}
			_, err = client.Update(command.Context(), cm, metav1.UpdateOptions{})
			return err
		})
	}
	command := &cobra.Command{Use: "bundle", Short: "Work with a bundle inside an unpack Job"}
	command.AddCommand(extract)
	return command
}

// Copy returns the command "copy SRC DST", for images that have no cp. DST names the copy itself,
// of a file or of a folder; a file may also be copied into a folder that exists. What an earlier
// copy left is replaced, because a pod's volumes outlast its containers and the image may have changed.
func Copy() *cobra.Command {
	return &cobra.Command{
		Use: "copy SRC DST", Short: "Copy a file or a folder", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return copyPath(args[0], args[1]) },
	}
}

func copyPath(source, destination string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if err := empty(destination); err != nil {
			return err
		}
		return os.CopyFS(destination, os.DirFS(source))
	}
	if existing, err := os.Stat(destination); err == nil && existing.IsDir() {
		destination = filepath.Join(destination, filepath.Base(source))
	}
	return copyFile(source, destination, info.Mode().Perm())
}

// empty leaves dir itself, which may be a mount point.
func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

// copyFile streams, because the program copies itself and may be larger than its pod's memory limit.
func copyFile(source, destination string, mode os.FileMode) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.Remove(destination); err != nil && !errors.Is(err, fs.ErrNotExist) { // It may be read-only.
		return err
	}
	to, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

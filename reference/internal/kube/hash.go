package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Hash returns a digest of the values' JSON that fits in a name or a label.
func Hash(values ...any) string {
	digest := sha256.New()
	utilruntime.Must(json.NewEncoder(digest).Encode(values))
	return hex.EncodeToString(digest.Sum(nil)[:10])
}

// UpstreamHash returns the digest that upstream puts into names.
func UpstreamHash(data []byte) string {
	const base62 = 62
	sum := sha256.Sum224(data)
	return new(big.Int).SetBytes(sum[:]).Text(base62)
}

// UpstreamHashOf returns upstream's digest of a value. Where a label has it, upstream takes the object for its own work.
func UpstreamHashOf(value any) string {
	text, err := json.Marshal(value)
	utilruntime.Must(err)
	return UpstreamHash(append(text, '\n'))
}

// HashedName returns "<base>-<hash of values>", with base cut to fit 63 characters.
func HashedName(base string, values ...any) string {
	hash := Hash(values...)
	base = base[:min(len(base), 62-len(hash))]
	return strings.TrimRight(base, ".-") + "-" + hash
}

// LabelValue returns name if a label can hold it, and otherwise a value that stands for it alone.
func LabelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return strings.TrimLeft(HashedName(notInLabels.ReplaceAllString(name, "-"), name), "._-")
}

var notInLabels = regexp.MustCompile(`[^A-Za-z0-9._-]`)

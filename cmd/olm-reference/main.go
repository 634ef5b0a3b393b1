// Command olm-reference is a small implementation of Operator Lifecycle Manager v0.
package main

import (
	"os"

	"github.com/olmconform/olmconform/reference"
)

func main() {
	if err := reference.Command().Execute(); err != nil {
		os.Exit(1)
	}
}

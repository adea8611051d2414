package settings

import (
	"io"
	"os"

	"github.com/spf13/cobra"
)

// ReadInput opens a file, or standard input for "-", and calls read with it. name
// is what error messages should call it.
func ReadInput(cmd *cobra.Command, path string, read func(name string, input io.Reader) error) error {
	if path == "-" {
		return read("standard input", cmd.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(path, file)
}

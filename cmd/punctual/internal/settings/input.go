package settings

import (
	"io"
	"os"

	"github.com/spf13/cobra"
)

// ReadInput calls read with a file, or with standard input for "-", and the name for its messages.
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

package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/punctual/punctual/cmd/punctual/internal/demo"
)

// serveDemo is serve on a throw-away database, with workers and jobs of its own.
func serveDemo(ctx context.Context, options serveOptions, out io.Writer, logger *slog.Logger) error {
	dir, err := os.MkdirTemp("", "punctual-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	options.db = database{filepath.Join(dir, "demo.db")}
	_, _ = fmt.Fprintln(out, "This is a demo: its database is deleted when it stops.")
	inside, err := demo.New(dir, logger)
	if err != nil {
		return err
	}
	defer inside.Close()
	return runCenter(ctx, options, inside, out, logger)
}

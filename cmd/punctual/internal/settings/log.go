package settings

import (
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"
)

// Log says how the commands that keep running write their log.
type Log struct {
	JSON  bool
	level slog.Level
}

// AddTo declares the flags.
func (l *Log) AddTo(flags *pflag.FlagSet) {
	flags.Var((*logFormat)(&l.JSON), "log-format", "text or json")
	flags.TextVar(&l.level, "log-level", slog.LevelInfo, "the lowest `level` that is logged: debug, info, warn or error")
}

// To returns a logger that writes to w.
func (l *Log) To(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.level}
	if l.JSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// logFormat is true for JSON.
type logFormat bool

func (*logFormat) Type() string { return "format" }

func (f *logFormat) String() string {
	if *f {
		return "json"
	}
	return "text"
}

func (f *logFormat) Set(format string) error {
	format = strings.ToLower(strings.TrimSpace(format))
	if format != "text" && format != "json" {
		return errors.New("give text or json")
	}
	*f = format == "json"
	return nil
}

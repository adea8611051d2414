package settings

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/punctual/punctual/internal/human"
)

// DurationVar declares a flag for a positive duration, typed as people do: 90s, 30d, "2 weeks".
func DurationVar(flags *pflag.FlagSet, target *time.Duration, name string, value time.Duration, usage string) {
	*target = value
	flags.Var((*duration)(target), name, usage)
}

type duration time.Duration

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	const day = duration(24 * time.Hour)
	switch {
	case *d == 0:
		return "" // no default to show
	case *d%day == 0:
		return fmt.Sprintf("%dd", *d/day)
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	parsed, err := human.Duration(text)
	if err != nil {
		return err
	}
	if parsed <= 0 {
		return fmt.Errorf("%.40q must be positive", text)
	}
	*d = duration(parsed)
	return nil
}

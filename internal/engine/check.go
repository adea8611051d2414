package engine

import (
	"fmt"
	"time"

	"github.com/punctual/punctual/timeutil"
)

// Invalid returns the error for a bad argument.
func Invalid[T any](name string, value T, problem string) error {
	return fmt.Errorf("%w: %s %v %s", timeutil.ErrInvalid, name, value, problem)
}

// CheckTask refuses a nil task.
func CheckTask(task Task) error {
	if task == nil {
		return Invalid("task", "nil", "cannot be run")
	}
	return nil
}

// CheckPositive refuses a duration of zero or less.
func CheckPositive(name string, d time.Duration) error {
	if d <= 0 {
		return Invalid(name, d, "is not positive")
	}
	return nil
}

// Package argument checks what callers pass to executor and facade. Its errors
// wrap timeutil.ErrInvalid, and give the argument's name and value.
package argument

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/timeutil"
)

// Invalid returns the error for a bad argument.
func Invalid[T any](name string, value T, problem string) error {
	return fmt.Errorf("%w: %s %v %s", timeutil.ErrInvalid, name, value, problem)
}

// Task refuses a nil task.
func Task(task func(context.Context) error) error {
	if task == nil {
		return Invalid("task", "nil", "cannot be run")
	}
	return nil
}

// Positive refuses a duration of zero or less.
func Positive(name string, d time.Duration) error {
	if d <= 0 {
		return Invalid(name, d, "is not positive")
	}
	return nil
}

// NotNegative refuses a duration below zero.
func NotNegative(name string, d time.Duration) error {
	if d < 0 {
		return Invalid(name, d, "is negative")
	}
	return nil
}

// Count refuses a number below one.
func Count(name string, n int) error {
	if n < 1 {
		return Invalid(name, n, "is less than 1")
	}
	return nil
}

// NotBlank refuses a text that is empty or all white space.
func NotBlank(name, text string) error {
	if strings.TrimSpace(text) == "" {
		return Invalid(name, strconv.Quote(text), "is blank")
	}
	return nil
}

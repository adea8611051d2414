// Package guard calls the user's code, and survives whatever that does.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrGoexit is errorhandling.ErrGoexit.
var ErrGoexit = errors.New("task called runtime.Goexit")

// PanicAsError makes the error for a panic. Package errorhandling, which imports
// this one, replaces it so that the error has its public type.
var PanicAsError = func(value any, _ []byte) error { return fmt.Errorf("panic: %v", value) }

// Call runs task, and returns a panic as an *errorhandling.PanicError.
func Call(ctx context.Context, task func(context.Context) error) (err error) {
	// A flag, because recover returns nil for panic(nil) under GODEBUG=panicnil=1.
	returned := false
	defer func() {
		if !returned {
			err = PanicAsError(recover(), debug.Stack())
		}
	}()
	if err = task(ctx); err != nil {
		// An error's methods are the task's code too, and panic on a typed nil.
		_, _ = err.Error(), errors.Is(err, ErrGoexit)
	}
	returned = true
	return err
}

// Try runs task and passes its outcome to then, exactly once: the result of
// [Call], or [ErrGoexit]. Nothing can stop a Goexit, so in that case the
// goroutine ends after then, and Try does not return.
func Try(ctx context.Context, task func(context.Context) error, then func(error)) {
	err := ErrGoexit
	defer func() { then(err) }()
	err = Call(ctx, task)
}

// Shield calls a user's callback and reports whether it returned. If it panics,
// Shield logs that, naming the callback as what. A [runtime.Goexit] is logged
// and goes on, so callers defer whatever must follow.
func Shield(logger *slog.Logger, what string, callback func()) (returned bool) {
	defer func() {
		if returned {
			return
		}
		err, stack := ErrGoexit, debug.Stack()
		if value := recover(); value != nil {
			err = PanicAsError(value, stack)
		}
		Log(logger, slog.LevelError, what+" failed", slog.Any("error", err), slog.String("stack", string(stack)))
	}()
	callback()
	return true
}

// Log logs, and ignores a panic in the logger, as there is nobody left to tell.
// A nil logger means [slog.Default].
func Log(logger *slog.Logger, level slog.Level, message string, attrs ...slog.Attr) {
	defer func() { _ = recover() }()
	cmp.Or(logger, slog.Default()).LogAttrs(context.Background(), level, message, attrs...)
}

// Warn is [Log] for a warning.
func Warn(logger *slog.Logger, message string, attrs ...slog.Attr) {
	Log(logger, slog.LevelWarn, message, attrs...)
}

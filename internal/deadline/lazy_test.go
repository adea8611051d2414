package deadline_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/internal/deadline"
	_ "github.com/punctual/punctual/internal/seeded"
)

// Whenever it is first asked, and whatever about, a Lazy answers as package context does.
func TestALazyContextAgainstTheStandardOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			var lazy deadline.Lazy
			model, cancel := context.WithCancel(context.Background())
			defer cancel()
			defer lazy.Cancel()
			stopTimer, hasTimeout, canceled := context.CancelFunc(func() {}), false, false
			defer func() { stopTimer() }()
			seconds := func() time.Duration { return time.Duration(rapid.IntRange(1, 4).Draw(t, "seconds")) * time.Second }
			t.Repeat(map[string]func(*rapid.T){
				"set timeout": func(t *rapid.T) {
					if hasTimeout || canceled {
						t.Skip("too late")
					}
					d := seconds()
					lazy.SetTimeout(clockwork.NewRealClock(), d)
					model, stopTimer = context.WithTimeout(model, d)
					hasTimeout = true
				},
				"cancel": func(*rapid.T) {
					lazy.Cancel()
					cancel()
					canceled = true
				},
				"wait":  func(*rapid.T) { time.Sleep(seconds()) },
				"err":   func(t *rapid.T) { require.Equal(t, model.Err(), lazy.Err()) },
				"cause": func(t *rapid.T) { require.Equal(t, context.Cause(model), context.Cause(&lazy)) },
				"done": func(t *rapid.T) {
					select {
					case <-lazy.Done():
						require.Error(t, model.Err())
					default:
						require.NoError(t, model.Err())
					}
				},
				"": func(t *rapid.T) {
					synctest.Wait()
					want, wantOK := model.Deadline()
					got, ok := lazy.Deadline()
					require.Equal(t, wantOK, ok)
					require.True(t, want.Equal(got))
					require.Equal(t, canceled, lazy.Canceled())
				},
			})
		})
	})
}

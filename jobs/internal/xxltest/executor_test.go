package xxltest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

// The model gets the requests that a real executor got, at the same moments.
func TestExecutorDoesWhatTheRealOneDid(t *testing.T) {
	modeled := regexp.MustCompile(`^(timeout|idleBeat|block-|duplicate-|two-jobs|kill-|handler-changed|unknown-handler|wrong-token|other-run|shutdown)`)
	recording := xxltest.Recording(t, "2.5.0")
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var want, got []string
		outcomes := func(body []byte) (lines []string) {
			for _, r := range xxltest.Results(t, body) {
				if r.Code == wire.CodeSuccess {
					r.Message = ""
				}
				lines = append(lines, fmt.Sprint(r.AttemptKey, r.Code, r.Message))
			}
			return lines
		}
		network := xxltest.NewNetwork(t)
		network.Serve("center:1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if body, _ := io.ReadAll(r.Body); strings.HasSuffix(r.URL.Path, "callback") {
				got = append(got, outcomes(body)...)
			}
			wire.Reply(w, nil)
		}))
		sleep := func(ctx context.Context, run wire.RunRequest) error {
			millis, _ := strconv.Atoi(run.Params)
			select {
			case <-ctx.Done():
				return errors.New("interrupted")
			case <-time.After(time.Duration(millis) * time.Millisecond):
				return nil
			}
		}
		executor := network.StartExecutor(xxltest.ExecutorConfig{
			Address: "java:1", Center: "center:1", Token: xxltest.Token,
			Handlers: map[string]func(context.Context, wire.RunRequest) error{"sleep": sleep, "quiet": sleep, "echo": sleep},
		})
		start := time.Now()
		for _, e := range recording {
			time.Sleep(time.Until(start.Add(time.Duration(e.Millis) * time.Millisecond)))
			synctest.Wait()
			switch {
			case !modeled.MatchString(e.Case):
			case e.ToWorker():
				real, model := xxltest.ParseReply(t, e.Response), e.Play(t, executor)
				assert.Equal(t, real.Code, model.Code, e.Case)
				if real.Code != wire.CodeSuccess {
					assert.Equal(t, real.Msg, model.Msg, e.Case)
				}
			case strings.HasSuffix(e.Path, "callback"):
				want = append(want, outcomes(e.Request)...)
			}
		}
		executor.Terminate()
		mu.Lock()
		defer mu.Unlock()
		assert.ElementsMatch(t, want, got)
		assert.Greater(t, len(want), 15)
	})
}

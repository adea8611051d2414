package xxl_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

// The worker gets each request that a Java worker got, at the same moment, and
// must give the same replies and results, but for the differences listed here.
func TestWorkerAnswersAsJavaDoes(t *testing.T) {
	replyDiffers := map[string]int{
		"other-run-path":         200, // both paths are served
		"missing-appname":        200, // centers before 3.5 send none
		"duplicate-logid-queued": 200, // accepted once, so not refused
		"glue-shell /run":        500,
		"glue-shell /trigger":    500,
		"glue-shell-exit-3":      500,
	}
	for _, release := range xxltest.Releases {
		t.Run(release, func(t *testing.T) {
			recording := xxltest.Recording(t, release)
			withRig(t, func(r *rig) {
				start, want := time.Now(), map[int64]wire.Result{}
				for _, e := range recording {
					time.Sleep(time.Until(start.Add(time.Duration(e.Millis) * time.Millisecond)))
					synctest.Wait()
					if e.ToWorker() {
						java, got := xxltest.ParseReply(r.T, e.Response), e.Play(r.T, r.worker)
						code := max(replyDiffers[e.Case], replyDiffers[e.Case+" "+e.Path])
						if code == 0 {
							code = java.Code
						}
						assert.Equal(r, code, got.Code, "%s %s: %s", e.Case, e.Path, got.Msg)
						if strings.HasPrefix(e.Case, "log-") {
							compareLogs(r.T, e.Case, java, got)
						}
					} else if strings.HasSuffix(e.Path, "/api/callback") && !strings.HasPrefix(e.Case, "glue") {
						for _, result := range xxltest.Results(r.T, e.Request) {
							want[result.AttemptID] = result
						}
					}
				}
				time.Sleep(time.Minute)

				got := map[int64]wire.Result{}
				for _, result := range r.center.received() {
					require.NotContains(r, got, result.AttemptID, "one result a run")
					got[result.AttemptID] = result
				}
				require.Len(r, got, len(want)+1, "the extra one came through the other path")
				for id, java := range want {
					if strings.Contains(java.Message, "change jobhandler") || strings.Contains(java.Message, "container destroy") {
						java.Code, java.Message = 200, "slept" // a changed handler kills nothing, and this worker did not stop
					}
					assert.Equal(r, java.AttemptKey, got[id].AttemptKey)
					assert.Equal(r, java.Code, got[id].Code, "run %d: %s", id, got[id].Message)
					if java.Code == 200 {
						assert.Equal(r, java.Message, got[id].Message)
					}
				}
			})
		})
	}
}

func compareLogs(t *testing.T, name string, java, got xxltest.Reply) {
	require.JSONEq(t, string(got.Content), string(got.Data), "old and new centers read different keys")
	if java.Data == nil {
		java.Data = java.Content
	}
	var want, page wire.LogPage
	require.NoError(t, json.Unmarshal(java.Data, &want))
	require.NoError(t, json.Unmarshal(got.Data, &page))
	assert.Equal(t, want.From, page.From, name)
	assert.Equal(t, max(want.To, want.From-1), page.To, name)
	assert.Equal(t, page.To-page.From+1, strings.Count(page.Text, "\n"), name)
}

func TestWorkerAcceptsWhatJavaCentersSend(t *testing.T) {
	for _, release := range []string{"2.5.0", "3.4.2"} {
		recording := xxltest.Recording(t, "centre-client-"+release)
		withRig(t, func(r *rig) {
			for _, e := range recording {
				reply := e.Play(r.T, r.worker)
				assert.Equal(r, 200, reply.Code, "%s %s: %s", release, e.Path, reply.Msg)
				synctest.Wait()
			}
			assert.Equal(r, []string{"101 200 param=a=1 shard=0/1"}, r.center.outcomes())
		})
	}
}

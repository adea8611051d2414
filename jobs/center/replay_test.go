package center_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
)

func replay(t *testing.T, test func(r *rig, recording []xxltest.Exchange)) {
	for _, release := range xxltest.Releases {
		t.Run(release, func(t *testing.T) {
			recording := xxltest.Recording(t, release)
			withRig(t, func(r *rig) { test(r, recording) })
		})
	}
}

func recorded(e xxltest.Exchange) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(e.Response) }
}

// The recorded address belongs to the network in memory here.
const recordedAddress = "127.0.0.1:9999"

var (
	logID   = regexp.MustCompile(`"logId": (\d+)`)
	logTime = regexp.MustCompile(`"logDateTime?": \d+,`)
)

func TestCenterTakesWhatJavaWorkersSend(t *testing.T) {
	t.Parallel()
	replay(t, func(r *rig, recording []xxltest.Exchange) {
		worker := r.startUnregistered(recordedAddress)
		worker.on("trigger", func(w http.ResponseWriter, _ *http.Request) { wire.Reply(w, nil) })
		require.Equal(r, 200, recording[0].Play(r.T, r.mux).Code)
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		ids, checked := map[string]int64{}, 0
		for _, e := range recording {
			if !e.ToWorker() {
				for _, match := range logID.FindAllSubmatch(e.Request, -1) {
					ids[string(match[0])] = r.fire("job")
				}
			}
		}
		for _, e := range recording {
			if e.ToWorker() {
				continue
			}
			e.Request = logID.ReplaceAllFunc(e.Request, func(old []byte) []byte { return fmt.Appendf(nil, `"logId":%d`, ids[string(old)]) })
			e.Request = logTime.ReplaceAll(e.Request, nil) // the recorded ones are of other hand-offs
			reply := e.Play(r.T, r.mux)
			require.Equal(r, 200, reply.Code, "%s: %s", e.Case, reply.Msg)
			if !strings.HasSuffix(e.Path, wire.PathCallback) {
				continue
			}
			for _, result := range xxltest.Results(r.T, e.Request) {
				want := jobs.Failed
				if result.Code == 200 {
					want = jobs.Succeeded
				} else if e.Case == "block-cover" {
					want = jobs.Canceled
				} else if result.Unstarted {
					continue // it starts again
				}
				r.requireRun(result.AttemptID, want, strings.TrimSpace(result.Message))
				checked++
			}
		}
		assert.Greater(r, checked, 25)
		assert.Empty(r, r.apps()[0].Workers, "each recording ends with the worker's removal")
	})
}

func TestCenterReadsJavaWorkersReplies(t *testing.T) {
	t.Parallel()
	replay(t, func(r *rig, recording []xxltest.Exchange) {
		worker := r.startJava("a:1")
		r.put(jobs.Job{Overlap: jobs.AllowOverlap})
		id, logs := r.fire("job"), 0
		for _, e := range recording {
			switch {
			case e.ToWorker() && (e.Path == "/run" || e.Path == "/trigger"):
				worker.on("run", recorded(e))
				worker.on("trigger", recorded(e))
				want := jobs.Failed
				if xxltest.ParseReply(r.T, e.Response).Code == 200 {
					want = jobs.Running
				} else if e.Case == "block-discard" {
					want = jobs.Skipped
				}
				assert.NotContains(r, r.requireRun(r.fire("job"), want, "").Message, "stack trimmed")
			case strings.HasPrefix(e.Case, "log-"):
				worker.on("log", recorded(e))
				var asked wire.LogRequest
				require.NoError(r, json.Unmarshal(e.Request, &asked))
				page, err := r.center.Log(r.ctx, id, asked.From)
				require.NoError(r, err)
				text := strings.Join(page.Lines, "\n")
				assert.NotContains(r, text, "<br>")
				assert.Equal(r, e.Case == "log-first-page", strings.Contains(text, "line two 你好"))
				if logs++; e.Case == "log-unknown-id" || e.Case == "log-wrong-day" {
					assert.Empty(r, page.Lines)
					assert.Equal(r, 1, page.Next)
				} else {
					assert.Equal(r, 6, page.Next, e.Case)
				}
			}
		}
		assert.Equal(r, 6, logs)
	})
}

func TestRunRequestHasEveryFieldOfAJavaCenters(t *testing.T) {
	t.Parallel()
	for _, e := range xxltest.Recording(t, "centre-client-3.4.2") {
		if e.Case != "ok" || e.Path != "/run" {
			continue
		}
		withRig(t, func(r *rig) {
			worker := r.startJava("a:1")
			r.put(jobs.Job{Handler: "echo", Params: "a=1"})
			r.fire("job")
			sent := worker.offered()[0]
			sent.AttemptID, sent.Time, sent.GlueUpdated, sent.Job, sent.Attempt, sent.Planned = 101, 1700000000000, 1690000000000, "", 0, 0
			sent.JobID, sent.RunID = 1, 0
			ours, err := json.Marshal(sent)
			require.NoError(r, err)
			assert.JSONEq(r, string(e.Request), string(ours))
		})
		return
	}
	t.Fatal("the recording has no run request")
}

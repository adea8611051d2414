package console_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
)

func TestLargeBodiesAreRefusedWhileTheyAreRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	zeros := strings.Repeat("0,", 4_000_000) + "0]}"
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			r.api.send(http.MethodPost, "/api/v1/jobs", `{"jobs":[`+zeros).is(http.StatusBadRequest).has("jobs[0]: must be an object")
		})
	}
	calls.Wait()
	// Twice, as the first must give up its turn.
	for _, path := range []string{"/api/v1/batch/pause", "/api/v1/preview"} {
		r.api.send(http.MethodPost, path, `{"names":[`+zeros).is(http.StatusRequestEntityTooLarge).has("more than 250000 values")
	}
}

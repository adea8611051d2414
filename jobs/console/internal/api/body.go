package api

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

const (
	smallBody     = 256 << 10   // bytes that a call may read without waiting for its turn
	largeBodyTime = time.Minute // to send the rest, from the start of that turn
)

// largeCall is a lock that lets one call with a large body be served at a time. So the limit
// on the size of a body also limits the memory that all such calls take.
var largeCall = make(chan struct{}, 1)

// readJSON fills target from the body. An empty body leaves it as it is.
func (q *request) readJSON(target any) error {
	err := document.ReadJSON(&turnTaker{request: q}, target)
	if err == nil {
		return nil
	}
	// A client that is cut off while it sends may never read the reason.
	_, _ = io.Copy(io.Discard, q.R.Body)

	if errors.Is(err, document.ErrTooLarge) {
		return ops.Refuse(http.StatusRequestEntityTooLarge, "the request is "+err.Error())
	}
	var refused []error
	for _, problem := range document.Errors[*document.Problem](err) {
		refused = append(refused, &jobs.FieldError{Field: problem.Field, Problem: problem.Text})
	}
	if refused != nil {
		return errors.Join(refused...)
	}
	return ops.Malformed(err)
}

// endTurn lets the next large call in, if this was one.
func (q *request) endTurn() {
	if q.hasLargeCall {
		<-largeCall
	}
}

// turnTaker reads a body, and waits for largeCall once the body proves large.
type turnTaker struct {
	*request
	bytesRead int
}

func (t *turnTaker) Read(into []byte) (int, error) {
	if t.bytesRead > smallBody && !t.hasLargeCall {
		select {
		case largeCall <- struct{}{}:
		case <-t.Ctx.Done():
			return 0, errors.New("another large request is still being served: try again")
		}
		t.hasLargeCall = true
		_ = http.NewResponseController(t.W).SetReadDeadline(time.Now().Add(largeBodyTime))
	}
	n, err := t.R.Body.Read(into)
	t.bytesRead += n
	return n, err
}

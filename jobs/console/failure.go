package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

// refusal is an error whose message is meant for the user.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// malformed blames err, if any, on the request.
func malformed(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge || errors.Is(err, jobs.ErrInvalid) {
		return err
	}
	return refusal{http.StatusBadRequest, err.Error()}
}

// failure is all that a user learns of an error.
type failure struct {
	status  int
	Message string             `json:"error"`
	Fields  []*jobs.FieldError `json:"fields,omitempty"`
}

// statuses lists the errors that are fit to show. Any other may hold details
// of the database, and goes to the log alone.
var statuses = []struct {
	err    error
	status int
}{
	{jobs.ErrInvalid, http.StatusBadRequest},
	{jobs.ErrNotFound, http.StatusNotFound},
	{jobs.ErrConflict, http.StatusConflict},
	{jobs.ErrEnded, http.StatusConflict},
	{jobs.ErrQueueFull, http.StatusTooManyRequests},
	{center.ErrWorker, http.StatusBadGateway},
	{account.ErrNoSession, http.StatusUnauthorized},
	{account.ErrWrongPassword, http.StatusUnauthorized},
	{account.ErrThrottled, http.StatusTooManyRequests},
}

func explain(err error) failure {
	if r, ok := errors.AsType[refusal](err); ok {
		return failure{status: r.status, Message: r.message}
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return failure{status: http.StatusRequestEntityTooLarge, Message: "the request is larger than " + humanize.IBytes(uint64(large.Limit))}
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return failure{known.status, firstLines(err.Error()), document.FieldErrors(err)}
		}
	}
	return failure{status: http.StatusInternalServerError, Message: "something went wrong on the server: its log has the cause"}
}

// firstLines shortens the message of many joined errors.
func firstLines(message string) string {
	const enough = 10
	lines := strings.Split(message, "\n")
	if len(lines) > enough {
		lines = append(lines[:enough], fmt.Sprintf("and %d more", len(lines)-enough))
	}
	return strings.Join(lines, "; ")
}

package ops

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

// Refuse returns an error that a user is shown as it is, with an HTTP status.
func Refuse(status int, message string) error { return refusal{status, message} }

func (r refusal) Error() string { return r.message }

func (r refusal) Is(target error) bool {
	return target == jobs.ErrNotFound && r.status == http.StatusNotFound
}

// notFound is [jobs.ErrNotFound] in words of its own.
func notFound(format string, args ...any) error {
	return Refuse(http.StatusNotFound, fmt.Sprintf(format, args...))
}

// Malformed blames err, if any, on the request.
func Malformed(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge || errors.Is(err, jobs.ErrInvalid) {
		return err
	}
	return Refuse(http.StatusBadRequest, err.Error())
}

// Failure is all that a user learns of an error.
type Failure struct {
	Status  int                `json:"-"`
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
	{account.ErrLastAdmin, http.StatusConflict},
	{account.ErrNoSession, http.StatusUnauthorized},
	{account.ErrWrongPassword, http.StatusUnauthorized},
	{account.ErrThrottled, http.StatusTooManyRequests},
}

// Explain gives the part of an error that is fit to show.
func Explain(err error) Failure {
	if r, ok := errors.AsType[refusal](err); ok {
		return Failure{Status: r.status, Message: r.message}
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Failure{Status: http.StatusRequestEntityTooLarge, Message: "the request is larger than " + humanize.IBytes(uint64(large.Limit))}
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return Failure{known.status, firstLines(err.Error()), document.Errors[*jobs.FieldError](err)}
		}
	}
	return Failure{Status: http.StatusInternalServerError, Message: "something went wrong on the server: its log has the cause"}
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

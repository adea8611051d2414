package wire

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// bodyTimeout bounds the reading of a request on a server that sets no limit.
const bodyTimeout = 30 * time.Second

// ErrToken answers a request with a wrong or missing token.
var ErrToken = errors.New("the access token is wrong")

// SameToken compares in constant time. An empty token matches nothing.
func SameToken(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1 && a != ""
}

// Read decodes a request's body of at most limit bytes.
func Read[T any](w http.ResponseWriter, r *http.Request, limit int64) (T, error) {
	var message T
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer can
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return message, fmt.Errorf("the body is over the limit of %d bytes", limit)
	}
	if err == nil {
		err = json.Unmarshal(body, &message)
	}
	if err != nil {
		return message, fmt.Errorf("the body is not valid: %w", err)
	}
	return message, nil
}

// Reply answers with success, or with err's text. The HTTP status is 200 either
// way, because Java clients drop the body of any other.
func Reply(w http.ResponseWriter, err error) {
	reply := envelope{status: status{Code: CodeSuccess}}
	if err != nil {
		reply.status = status{CodeFailure, err.Error()}
	}
	write(w, reply)
}

// ReplyWith answers with payload, or with err's text.
func ReplyWith[T any](w http.ResponseWriter, payload T, err error) {
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(payload)
	}
	if err != nil {
		Reply(w, err)
		return
	}
	write(w, envelope{status: status{Code: CodeSuccess}, Content: encoded, Data: encoded})
}

// ReplyToBeat answers a beat, as a worker that serves [PathMissing].
func ReplyToBeat(w http.ResponseWriter) {
	write(w, envelope{status: status{Code: CodeSuccess}, Extended: true})
}

func write(w http.ResponseWriter, reply envelope) {
	w.Header().Set("Content-Type", contentType)
	_ = json.NewEncoder(w).Encode(reply) // the caller has gone, and will ask again if it can
}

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

// Body returns a request's body, which ends with an error after limit bytes.
func Body(w http.ResponseWriter, r *http.Request, limit int64) io.Reader {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // fails for a writer that has no deadlines
	return http.MaxBytesReader(w, r.Body, limit)
}

// Read decodes a request's body of at most limit bytes.
func Read[T any](w http.ResponseWriter, r *http.Request, limit int64) (T, error) {
	var message T
	body, err := io.ReadAll(Body(w, r, limit))
	if err == nil {
		err = json.Unmarshal(body, &message)
	}
	return message, explain(err)
}

// ReadList decodes a body that is a list of at most limit items.
func ReadList[T any](body io.Reader, limit int) ([]T, error) {
	var list []T
	decoder := json.NewDecoder(body)
	opening, err := decoder.Token()
	if err == nil {
		err = readItems(decoder, opening, func(item T) error {
			if len(list) == limit {
				return fmt.Errorf("it lists more than the limit of %d", limit)
			}
			list = append(list, item)
			return nil
		})
	}
	return list, explain(err)
}

// readItems decodes the items of a list, whose first token was opening, and passes
// each to take. It holds one at a time, because a body full of "{}" would otherwise
// decode into far more memory than its size.
func readItems[T any](decoder *json.Decoder, opening json.Token, take func(T) error) error {
	if opening != json.Delim('[') {
		return errors.New("a list is expected")
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := take(item); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func explain(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the body is over the limit of %d bytes", tooLarge.Limit)
	}
	if err != nil {
		return fmt.Errorf("the body is not valid: %w", err)
	}
	return nil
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

// ReplyToBeat answers a beat.
func ReplyToBeat(w http.ResponseWriter, pulse Pulse) {
	write(w, envelope{status: status{Code: CodeSuccess}, Pulse: pulse})
}

func write(w http.ResponseWriter, reply envelope) {
	w.Header().Set("Content-Type", contentType)
	_ = json.NewEncoder(w).Encode(reply) // fails only if the caller has gone
}

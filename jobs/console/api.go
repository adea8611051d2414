package console

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

//go:embed openapi.yaml
var openAPI []byte

func serveOpenAPI(q *request) error {
	q.w.Header().Set("Content-Type", "application/yaml")
	_, _ = q.w.Write(openAPI)
	return nil
}

func (q *request) serveJSON(handle func(*request) (any, error)) error {
	if err := q.checkParams(); err != nil {
		return err
	}
	reply, err := handle(q)
	switch {
	case err != nil:
		return err
	case reply == nil:
		q.w.WriteHeader(http.StatusNoContent)
	default:
		q.writeJSON(http.StatusOK, reply)
	}
	return nil
}

// checkParams refuses what would otherwise be ignored: a mistyped dryRun must
// not change anything.
func (q *request) checkParams() error {
	values, err := url.ParseQuery(q.r.URL.RawQuery)
	if err != nil {
		return malformed(err)
	}
	for name := range values {
		if !slices.Contains(q.params, name) {
			problem := "no such parameter; this call takes none"
			if len(q.params) > 0 {
				problem = "no such parameter; there are " + strings.Join(q.params, ", ")
			}
			return &jobs.FieldError{Field: fmt.Sprintf("%.60s", name), Problem: problem}
		}
	}
	return nil
}

// query returns the parameters of an API call. One with no value, as in ?dryRun, is true.
func (q *request) query() *form {
	f := newForm(q.r.URL.Query())
	for _, flag := range []string{"dryRun", "createOnly", "failing", "paused"} {
		if f.Has(flag) && f.text(flag) == "" {
			f.Set(flag, "true")
		}
	}
	for _, name := range []string{"from", "to"} {
		f.Set(name, lostPlus.ReplaceAllString(f.Get(name), "$1+$2"))
	}
	return f
}

// lostPlus finds the + of a time's offset, which a query turns into a blank unless it is escaped.
var lostPlus = regexp.MustCompile(`(:[\d.]+) (\d\d:\d\d)$`)

// readJSON fills target from the body. An empty body leaves it as it is.
func (q *request) readJSON(target any) error {
	body, err := io.ReadAll(q.r.Body)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return malformed(err)
	}
	root, err := document.ParseJSON(body)
	if err == nil {
		err = new(document.Decoder).Decode(root, target)
	}
	return malformed(err)
}

func (q *request) writeJSON(status int, reply any) {
	body, err := json.Marshal(reply)
	if err != nil {
		q.fail(err)
		return
	}
	q.w.Header().Set("Content-Type", "application/json")
	q.w.WriteHeader(status)
	_, _ = q.w.Write(append(body, '\n'))
}

// nameFromPath gives a body the name in the path, unless it has another.
func (q *request) nameFromPath(name *string) error {
	if *name != "" && *name != q.name() {
		return &jobs.FieldError{Field: "name", Problem: "differs from the name in the path"}
	}
	*name = q.name()
	return nil
}

// orEmpty makes a nil list [] in JSON, not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// listOf is the reply that holds one list.
func listOf[T any](name string, list []T) map[string][]T { return map[string][]T{name: orEmpty(list)} }

package document_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/punctual/punctual/internal/document"
)

type entry struct {
	Size  int   `json:"size"`
	Words words `json:"words"`
}

type words struct{ list []string }

func (w *words) UnmarshalText(text []byte) error {
	return w.UnmarshalList(strings.Fields(string(text)))
}

func (w *words) UnmarshalList(items []string) error {
	w.list = items
	return nil
}

func TestReadFillsMapsAndNamesLines(t *testing.T) {
	var file struct {
		Entries map[string]entry `json:"entries"`
	}
	read := func(text string) error { return document.Read("f", strings.NewReader(text), &file) }

	require.NoError(t, read("x-a: &a {size: 1}\nentries:\n  My_One: {<<: *a, words: a b}\n  two: {words: [a b, 007]}"))
	assert.Equal(t, map[string]entry{"My_One": {1, words{[]string{"a", "b"}}}, "two": {0, words{[]string{"a b", "007"}}}}, file.Entries)

	assert.EqualError(t, read("entries:\n  a: {}\n  a: {}"), "f:3: entries.a: is given twice")
	assert.EqualError(t, read("entries:\n  a:\n    size: big"), `f:3: entries.a.size: "big" is not a whole number`)
	assert.ErrorContains(t, read("entries: [a]"), "f:1: entries: must be an object")
	assert.ErrorContains(t, read("entries: {}\n---\nentries: {}"), "f: line 3: a second document")
}

// rate is a struct that reads and writes itself as text.
type rate struct {
	Starts int
	Per    string
}

func (r rate) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d/%s", r.Starts, r.Per), nil }

func (r *rate) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "%d/%s", &r.Starts, &r.Per); err != nil {
		return fmt.Errorf("%q is not a rate", text)
	}
	return nil
}

func TestAStructThatIsTextIsOneValue(t *testing.T) {
	type limits struct {
		Rate   rate   `json:"rate,omitzero"`
		Unset  rate   `json:"unset,omitzero"`
		Others []rate `json:"others,omitempty"`
	}
	want := limits{Rate: rate{10, "s"}}
	text, err := document.ToYAML(want)
	require.NoError(t, err)
	assert.Equal(t, "rate: 10/s\n", string(text))

	var fromFile, fromBody limits
	require.NoError(t, document.Read("f", strings.NewReader("rate: 10/s\nunset:"), &fromFile))
	require.NoError(t, document.ReadJSON(strings.NewReader(`{"rate":"10/s","unset":null}`), &fromBody))
	assert.Equal(t, []limits{want, want}, []limits{fromFile, fromBody})
	assert.EqualError(t, document.Read("f", strings.NewReader("\nrate: 10"), &fromFile), `f:2: rate: "10" is not a rate`)
	assert.ErrorContains(t, document.ReadJSON(strings.NewReader(`{"rate":{"starts":10}}`), &fromBody), "rate: must be a single value")

	// Were they counted as objects, the most jobs that one apply takes could not all have rates.
	many := &document.Node{Kind: yaml.SequenceNode, Content: slices.Repeat([]*document.Node{{Kind: yaml.ScalarNode, Tag: "!!str", Value: "1/s"}}, 3*document.MaxItems+1)}
	assert.NoError(t, new(document.Decoder).Decode(many, &fromFile.Others))
}

// endless repeats its text, and counts the bytes that were taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = e.text[(e.taken+i)%len(e.text)]
	}
	e.taken += len(into)
	return len(into), nil
}

func TestReadJSONStopsReadingOnceItRefuses(t *testing.T) {
	for _, c := range []struct{ start, repeated, want string }{
		{`{"entries":[`, `0,`, "entries[0]: must be an object"},
		{`{"entries":[`, `{},`, "more than 200000 entries"},
		{`{"other":[`, `0,`, "more than 250000 values"},
		{`{"entries":[{"words":`, `[`, "nested more than 100 deep"},
		{`{} `, `{}`, "more follows the value"},
		{"{\n\"entries\":[\n{}", `{}`, "not JSON: line 3"},
		{`{"`, "\xe9", "not UTF-8"},
	} {
		rest := &endless{text: c.repeated}
		body := struct {
			Entries document.Each[entry] `json:"entries"`
		}{func(entry) {}}
		assert.ErrorContains(t, document.ReadJSON(io.MultiReader(strings.NewReader(c.start), rest), &body), c.want)
		assert.Less(t, rest.taken, 1<<20, c.want)
	}
}

func TestReadJSONTellsABlankBodyFromOneThatIsCutShort(t *testing.T) {
	var body entry
	assert.NoError(t, document.ReadJSON(strings.NewReader(" \n"), &body))
	for _, text := range []string{`{`, `{"size"`, `{"size":`, `{"size":1`, `{"size":1,`, `{"si`, `{"size":1,}`, `{"size" 1}`, `{"words":[1}`} {
		assert.ErrorContains(t, document.ReadJSON(strings.NewReader(text), &body), "not JSON", text)
	}
}

package document_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

package pages

import (
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/web"
)

// form is a page's form: what was typed into it, and what is wrong with that.
type form struct {
	*web.Form
	Problem string // of no one field

	labels   map[string]string // of the inputs that have been drawn, by name
	identity string            // tells what the form edits from a later thing of the same name
	wording  map[string]string // how a field's value is shown, where that is not the value itself
}

func newForm(values url.Values) *form {
	return &form{Form: web.NewForm(values), labels: map[string]string{}, wording: map[string]string{}}
}

// area undoes what browsers do to the line ends in a textarea.
func (f *form) area(field string) string { return unixLines.Replace(f.Get(field)) }

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// areaOr is area, except that a text nobody touched keeps its own line ends.
func (f *form) areaOr(field, original string) string {
	if typed := f.area(field); typed != unixLines.Replace(original) {
		return typed
	}
	return original
}

// lines returns the lines of a textarea that are not blank.
func (f *form) lines(field string) (lines []string) {
	for line := range strings.Lines(f.area(field)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// items returns what an input lists between commas or semicolons.
func (f *form) items(field string) (items []string) {
	for item := range strings.FieldsFuncSeq(f.Get(field), func(r rune) bool { return strings.ContainsRune(",;，；", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

package pages

import (
	"net/url"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/merge"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// form is a page's form: what was typed into it, and what is wrong with that.
type form struct {
	*web.Form
	Problem string // of the form as a whole

	Deleted  bool // what the form edits has been deleted meanwhile
	Replaced bool // it was deleted, and something else now has its name

	drawn   map[string]*input // the inputs that the template has drawn so far, by name
	rules   editRules
	clashes []merge.Clash
}

func newForm(values url.Values) *form {
	return &form{Form: web.NewForm(values), drawn: map[string]*input{}}
}

// area returns the text of a textarea with \n for line ends, where browsers send \r\n.
func (f *form) area(field string) string { return unixLines.Replace(f.Get(field)) }

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// areaOr is area, but returns original if the user left the text alone, so that its own line ends stay.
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
func (f *form) items(field string) []string { return splitList(f.Get(field)) }

func splitList(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;，；", r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// channelsIn is items for a list of alert channels. A channel's name cannot hold
// a comma, but may hold any other separator, and such a name stays whole.
func (q *request) channelsIn(f *form) (names []string) {
	for part := range strings.SplitSeq(f.Get("channels"), ",") {
		items, whole := splitList(part), strings.TrimSpace(part)
		if !slices.Contains(items, whole) && whole != "" && slices.Contains(q.frame().ChannelNames(), whole) {
			items = []string{whole}
		}
		names = append(names, items...)
	}
	return names
}

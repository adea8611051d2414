package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/punctual/punctual/jobs/internal/each"
)

// storable reports whether both databases can hold text as it is.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Clip makes any text storable, and cuts it to at most limit bytes.
func Clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	return text
}

// Lookup turns a name into the form in which it would be stored.
func Lookup(name string) string { return Clip(strings.TrimSpace(name), 2*MaxName) }

// Filter refuses a filter of only blanks, in a call that changes all that its filters
// choose. Lookup would turn it into no filter.
func Filter(field, text string) *FieldError {
	if text != "" && Lookup(text) == "" {
		return Invalid(field, "is blank, and would choose more than you meant")
	}
	return nil
}

// Lookups is Lookup for a list. Nil stays nil.
func Lookups(names []string) []string {
	if names == nil {
		return nil
	}
	return each.Map(names, Lookup)
}

// Text allows up to limit bytes that both databases can store.
func Text(field, text string, limit int) *FieldError {
	switch {
	case len(text) > limit:
		return Invalid(field, "is %d bytes long; the limit is %d", len(text), limit)
	case !storable(text):
		return Invalid(field, "must be UTF-8 text with no NUL; encode other bytes, as base64 for example")
	}
	return nil
}

// Name allows what can name a job, group, handler, app or calendar.
func Name(field, name string) *FieldError {
	switch {
	case name == "":
		return Invalid(field, "is required")
	case name == "." || name == ".." || name == "/": // a URL path cannot carry these
		return Invalid(field, "must be more than %q", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return Invalid(field, "must not hold control characters, such as a line break")
	}
	return Text(field, name, MaxName)
}

// OptionalName is Name, and allows none.
func OptionalName(field, name string) *FieldError {
	if name == "" {
		return nil
	}
	return Name(field, name)
}

// Keyword turns a word as it was typed into the form in which it is stored.
func Keyword[S ~string](word S) S {
	return S(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(word))), "_", "-"))
}

// OneOf allows the given words, and none.
func OneOf[S ~string](field string, word S, allowed ...S) *FieldError {
	if word == "" || slices.Contains(allowed, word) {
		return nil
	}
	return Invalid(field, "is %.40q; it must be one of %q", word, allowed)
}

package jobs

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// storable reports whether both databases can hold text as it is.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// clip makes any text storable, and cuts it to at most limit bytes.
func clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
	}
	return text
}

// lookup turns a name into the form in which it would be stored.
func lookup(name string) string { return clip(strings.TrimSpace(name), 2*MaxName) }

func lookups(names []string) []string {
	if names == nil {
		return nil
	}
	return mapped(names, lookup)
}

func checkText(field, text string, limit int) *FieldError {
	switch {
	case len(text) > limit:
		return invalid(field, "is %d bytes long; the limit is %d", len(text), limit)
	case !storable(text):
		return invalid(field, "must be UTF-8 text with no NUL; encode other bytes, as base64 for example")
	}
	return nil
}

func checkName(field, name string) *FieldError {
	switch {
	case name == "":
		return invalid(field, "is required")
	case name == "." || name == ".." || name == "/": // a URL path cannot carry these
		return invalid(field, "must be more than %q", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return invalid(field, "must not hold control characters, such as a line break")
	}
	return checkText(field, name, MaxName)
}

func checkOptionalName(field, name string) *FieldError {
	if name == "" {
		return nil
	}
	return checkName(field, name)
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

// earliest takes the zero time to mean never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// hasCome takes the zero time to mean never.
func hasCome(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

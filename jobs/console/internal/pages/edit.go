package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// A form that edits something carries the values that it was drawn with: its
// base. What differs from the base is what the user changed, and only that is saved.
const (
	baseInput   = "_base"
	identityKey = "_identity" // within the base
)

// editing makes the form's present values its base.
func (f *form) editing() *form {
	f.Set(baseInput, f.asBase())
	return f
}

func (f *form) asBase() string {
	base := maps.Clone(f.Values)
	base.Set(identityKey, f.identity)
	return base.Encode()
}

// saveEdit merges into f what others have saved since it was drawn, and calls
// save. load gives the form of what is stored now. If both sides changed one
// field, nothing is saved: f says so there, and is ready to be sent again.
func (q *request) saveEdit(f *form, load func() (*form, error), save func() error) error {
	return q.Exclusively(q.Ctx, q.R.URL.Path, func(context.Context) (err error) {
		// The API and programs take no lock, so a save may still find a newer version.
		for range 3 {
			var stored *form
			if stored, err = load(); err != nil {
				return err
			}
			var tookTheirs bool
			if tookTheirs, err = f.merge(stored); err != nil {
				return err
			}
			if tookTheirs {
				q.remark = "What someone else had changed meanwhile was kept."
			}
			if err = save(); !errors.Is(err, jobs.ErrConflict) {
				break
			}
		}
		return err
	})
}

// merge takes from stored each field that the user has left alone, and makes
// stored the base. A form with no base replaces everything.
func (f *form) merge(stored *form) (tookTheirs bool, err error) {
	values, err := url.ParseQuery(f.Get(baseInput))
	if err != nil || len(values) == 0 {
		return false, ops.Malformed(err)
	}
	base := newForm(values)
	for _, field := range mergedFields(base, f, stored) {
		was, mine, theirs := base.valuesOf(field), f.valuesOf(field), stored.valuesOf(field)
		switch {
		case same(theirs, was) || same(theirs, mine):
		case same(mine, was):
			maps.DeleteFunc(f.Values, func(name string, _ []string) bool { return belongsTo(name, field) })
			maps.Copy(f.Values, theirs)
			tookTheirs = true
		default:
			f.Refuse(field, fmt.Sprintf("someone else changed this to %s meanwhile. Save again to keep yours", stored.word(field)))
			err = ops.Refuse(http.StatusConflict, "nothing was saved, as someone else changed the same fields while you were editing. Their other changes are in the form now")
		}
	}
	f.Set(baseInput, stored.asBase())
	if base.Get(identityKey) != stored.identity {
		err = ops.Refuse(http.StatusConflict, "nothing was saved, as this was deleted and made again while you were editing. The form now has the new one, with your changes")
	}
	return tookTheirs, err
}

// mergedFields lists what is merged as one: an input, or all the inputs of an
// item such as triggers[0]. Where a list has grown or shrunk, its items cannot
// be matched by their places, so the whole list is one field.
func mergedFields(forms ...*form) []string {
	fields := map[string]bool{}
	for _, f := range forms {
		for name := range f.Values {
			item, _, _ := strings.Cut(name, ".")
			fields[item] = true
		}
	}
	for field := range fields {
		list, _, isItem := strings.Cut(field, "[")
		if isItem && slices.ContainsFunc(forms, func(f *form) bool { return !f.hasField(field) }) {
			maps.DeleteFunc(fields, func(name string, _ bool) bool { return belongsTo(name, list) })
			fields[list] = true
		}
	}
	maps.DeleteFunc(fields, func(name string, _ bool) bool { return strings.HasPrefix(name, "_") })
	return slices.Sorted(maps.Keys(fields))
}

func belongsTo(input, field string) bool {
	rest, ok := strings.CutPrefix(input, field)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (f *form) hasField(field string) bool { return len(f.valuesOf(field)) > 0 }

func (f *form) valuesOf(field string) url.Values {
	found := url.Values{}
	for name, values := range f.Values {
		if belongsTo(name, field) {
			found[name] = values
		}
	}
	return found
}

// same overlooks what browsers do to a form: they change line ends, and leave
// out a box that is not ticked.
func same(a, b url.Values) bool {
	plain := func(values url.Values) string {
		kept := url.Values{}
		for name, list := range values {
			for _, value := range slices.Sorted(slices.Values(list)) {
				if value != "" {
					kept.Add(name, unixLines.Replace(value))
				}
			}
		}
		return kept.Encode()
	}
	return plain(a) == plain(b)
}

// word says what a field holds, as the form shows it.
func (f *form) word(field string) string {
	text := cmp.Or(f.wording[field], strings.Join(f.All(field), ", "))
	if text == "" {
		return "nothing"
	}
	return fmt.Sprintf("“%.500s”", text)
}

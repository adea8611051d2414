package pages

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/merge"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// A form that edits something carries its base: the values that it was drawn
// with. What differs from the base is what the user changed, and only that is
// saved. Package merge has the rule.
const (
	baseInput     = "_base"
	recreateInput = "_recreate" // the box with which the user asks for a deleted thing back
)

// editRules say how to merge with the form of a stored thing.
type editRules struct {
	merge.Rules
	identity string            // see merge.Identity
	stamps   map[string]string // of the secrets, by input
	// describe words one side of a clash, where the input's own value would not do. Otherwise it returns "".
	describe func(field string, side *form) string
}

var (
	errClash   = ops.Refuse(http.StatusConflict, "nothing was saved, as someone else saved other values while you were editing. Choose which to keep")
	errDeleted = ops.Refuse(http.StatusNotFound, "nothing was saved, as someone else deleted this while you were editing")
)

// editing makes the values of a stored thing's form its base.
func (f *form) editing() *form {
	f.setBase(f.stamp(f.Values))
	return f
}

// setBase also gives the base a random name, by which saveEdit knows a form that is sent twice.
func (f *form) setBase(base url.Values) {
	base.Set("_form", rand.Text())
	f.Set(baseInput, base.Encode())
}

// stamp returns a copy of values that has the identity of f's stored thing, and stamps in place of secrets.
func (f *form) stamp(values url.Values) url.Values {
	stamped := maps.Clone(values)
	stamped.Del(baseInput)
	stamped.Set(merge.Identity, f.rules.identity)
	for input, stamp := range f.rules.stamps {
		stamped.Set(input, stamp)
	}
	return stamped
}

// orDraft returns the form that an editor opens with: the fresh one, or else the
// draft that static/drafts.js has sent, brought up to date as a save would be.
func (q *request) orDraft(fresh *form) *form {
	if !q.isDraft() {
		return fresh
	}
	draft := newForm(q.R.PostForm)
	_ = q.mergeStored(draft, fresh) // the draft shows any clash, and a save meets any other error again
	return draft
}

// saveEdit merges into f what others have saved since it was drawn, and calls
// save unless that leaves a clash. load gives the form of what is stored now.
// If that is gone and the user asks for it back, save finds f.Deleted set.
func (q *request) saveEdit(f *form, load func() (*form, error), save func() error) error {
	sent := maps.Clone(f.Values)
	return q.Exclusively(q.Ctx, q.R.URL.Path, func(context.Context) (err error) {
		// The API and programs take no lock, so a save may still meet a newer version.
		for range 3 {
			if err = q.mergeAndSave(f, load, save); !errors.Is(err, jobs.ErrConflict) {
				break
			}
		}
		if err != nil || !sent.Has(baseInput) {
			return err
		}
		// If the answer gets lost, the browser keeps this form with its old base. What
		// the user changes next, even back to an old value, must count from this save.
		if saved, err := load(); err == nil {
			q.RememberSave(q.Ctx, sent.Get(baseInput), saved.stamp(sent).Encode())
		}
		return nil
	})
}

func (q *request) mergeAndSave(f *form, load func() (*form, error), save func() error) error {
	stored, err := load()
	if f.Deleted = errors.Is(err, jobs.ErrNotFound); f.Deleted {
		if !f.Has(recreateInput) {
			return errDeleted
		}
		return save()
	}
	if err != nil {
		return err
	}
	if err := q.mergeStored(f, stored); err != nil {
		return err
	}
	if merge.Same(f.Values, stored.Values) {
		return nil // so that a repeated save is in the audit trail once
	}
	return save()
}

// mergeStored gives f the changes that others have made. A form with no base is
// left as it is, and so replaces everything.
func (q *request) mergeStored(f, stored *form) error {
	if !f.Has(baseInput) {
		return nil
	}
	lastSave, err := q.LastSave(q.Ctx, f.Get(baseInput))
	if err != nil {
		return err
	}
	base, err := url.ParseQuery(cmp.Or(lastSave, f.Get(baseInput)))
	if err != nil {
		return ops.Malformed(err)
	}
	rules := stored.rules.Rules
	rules.Secrets = slices.Collect(maps.Keys(stored.rules.stamps))
	merged := merge.Forms(merge.Versions{Base: base, Mine: f.Values, Theirs: stored.stamp(stored.Values)}, rules)

	f.Values, f.rules, f.clashes = merged.Values, stored.rules, merged.Clashes
	f.Replaced = base.Get(merge.Identity) != stored.rules.identity
	f.setBase(merged.Base)
	if merged.TookTheirs {
		q.remark = "What someone else had changed meanwhile was kept."
	}
	if len(merged.Clashes) > 0 {
		return errClash
	}
	return nil
}

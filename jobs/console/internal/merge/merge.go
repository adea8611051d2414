// Package merge joins what a user changed in a form with what others have saved
// since the form was drawn.
//
// There is one rule. A field that only one side changed takes that side's value.
// A field that both sides changed, to different values, is a clash, and stays one
// until the user chooses a side.
package merge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Versions are three states of a form, or of one part of it.
type Versions struct {
	Base   url.Values // as the form was drawn
	Mine   url.Values // as the user sent it
	Theirs url.Values // as it is stored now
}

// Identity is a name in Base and Theirs whose value tells the stored thing from
// an earlier one of the same name. If the two differ, the user's changes were
// meant for something else, so each of them is a clash.
const Identity = "_identity"

// The values of a [Clash]'s input.
const (
	KeepMine   = "mine"
	KeepTheirs = "theirs"
)

// Rules are the exceptions to "each input is a field, with one value".
type Rules struct {
	// Together maps an input to the field that it is part of, for inputs that
	// make sense only with each other.
	Together map[string]string
	// Sets are the fields whose members are added and removed one by one, and so never clash.
	Sets map[string]Set
	// Secrets are the inputs whose stored values are never drawn. Base and Theirs
	// have a stamp for each, which changes when the secret does. In Mine and in the
	// result, an empty one means that the secret stays as it is.
	Secrets []string
	// List names the items whose inputs are called List[0].x, List[1].x and so on.
	// ItemKey is the input that best tells one item from another.
	List, ItemKey string
}

// Clash is a field that both sides changed.
type Clash struct {
	// Input is the name under which the user's choice is sent. It includes a hash of the
	// stored value, so the choice no longer counts if someone else changes the field again.
	Input string
	Item  int    // the number of the list's item in the merged form, from 1; 0 outside the list
	Field string // empty for a whole item, which one side has removed
	// Mine and Theirs are the field's inputs. A secret is among them only if that
	// side has changed it, and then not with its value.
	Mine, Theirs url.Values
}

// Result is the merged form. For a field that clashes, it still has the user's
// value and the old base, so that it clashes again unless it comes with a choice.
type Result struct {
	Values, Base url.Values
	Clashes      []Clash
	TookTheirs   bool // some field has a value that the user did not send
}

type merger struct {
	Rules
	Result
	choices  url.Values
	replaced bool // the identities differ
}

// Forms merges three versions of a form. Inputs whose names start with _ are no
// fields; the user's choices are among them.
func Forms(v Versions, rules Rules) Result {
	m := merger{Rules: rules, choices: v.Mine, replaced: v.Base.Get(Identity) != v.Theirs.Get(Identity)}
	v.Mine = maps.Clone(v.Mine)
	for _, secret := range rules.Secrets {
		v.Mine.Set(secret, cmp.Or(v.Mine.Get(secret), v.Base.Get(secret)))
	}

	outside, items := m.splitList(v)
	m.Values, m.Base = m.mergeFields(outside, place{})
	m.mergeItems(items)

	for _, secret := range rules.Secrets {
		if stamp := m.Values.Get(secret); stamp == v.Base.Get(secret) || stamp == v.Theirs.Get(secret) {
			m.Values.Set(secret, "")
		}
	}
	m.Base.Set(Identity, v.Theirs.Get(Identity))
	if len(m.Clashes) > 0 {
		m.Base.Set(Identity, v.Base.Get(Identity))
	}
	return m.Result
}

// place says which item of the list a field is in. It is zero outside the list.
type place struct {
	item int    // as in Clash
	id   string // stays the same from one merge to the next, as item may not
}

func (m *merger) mergeFields(v Versions, at place) (values, base url.Values) {
	values, base = url.Values{}, url.Values{}
	fields := m.fieldsOf(v)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fieldValues, fieldBase := m.mergeField(name, fields[name], at)
		maps.Copy(values, fieldValues)
		maps.Copy(base, fieldBase)
	}
	return values, base
}

// fieldsOf sorts the inputs of all three versions into fields.
func (m *merger) fieldsOf(v Versions) map[string]Versions {
	fields := map[string]Versions{}
	for _, version := range []url.Values{v.Base, v.Mine, v.Theirs} {
		for input := range version {
			if strings.HasPrefix(input, "_") {
				continue
			}
			name := cmp.Or(m.Together[input], input)
			if _, seen := fields[name]; !seen {
				fields[name] = Versions{url.Values{}, url.Values{}, url.Values{}}
			}
			field := fields[name]
			field.Base[input], field.Mine[input], field.Theirs[input] = v.Base[input], v.Mine[input], v.Theirs[input]
		}
	}
	return fields
}

// mergeField applies the package's rule. It returns the field's value, and its new base.
func (m *merger) mergeField(name string, v Versions, at place) (values, base url.Values) {
	input := fmt.Sprintf("_keep-%.8x", sha256.Sum256([]byte(at.id+"\n"+name+"\n"+plain(v.Theirs))))
	onlyMineChanged := Same(v.Theirs, v.Base) && !m.replaced
	switch choice := m.choices.Get(input); {
	case Same(v.Mine, v.Theirs), onlyMineChanged, choice == KeepMine:
		return v.Mine, v.Theirs
	case Same(v.Mine, v.Base), choice == KeepTheirs:
		m.TookTheirs = true
		return v.Theirs, v.Theirs
	}
	if set, isSet := m.Sets[name]; isSet {
		if members, ok := set.merge(name, v); ok {
			m.TookTheirs = true
			return members, v.Theirs
		}
	}
	m.Clashes = append(m.Clashes, Clash{input, at.item, name, m.hideSecrets(v.Mine, v.Base), m.hideSecrets(v.Theirs, v.Base)})
	return v.Mine, v.Base
}

func (m *merger) hideSecrets(values, base url.Values) url.Values {
	shown := maps.Clone(values)
	for _, secret := range m.Secrets {
		shown.Del(secret)
		if values.Get(secret) != base.Get(secret) {
			shown.Set(secret, "changed")
		}
	}
	return shown
}

// Same reports whether two forms say the same. It overlooks what browsers do to
// a form: they change its line ends, and leave out a box that is not ticked.
func Same(a, b url.Values) bool { return plain(a) == plain(b) }

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func plain(values url.Values) string {
	kept := url.Values{}
	for name, list := range values {
		for _, value := range slices.Sorted(slices.Values(list)) {
			if value != "" && !strings.HasPrefix(name, "_") {
				kept.Add(name, unixLines.Replace(value))
			}
		}
	}
	return kept.Encode()
}

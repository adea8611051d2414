package pages

import (
	"cmp"
	"maps"
	"slices"
)

// input is what the templates in fields.html draw.
type input struct {
	Name, Label, Value, Problem string
	Hint, Example, Type, Class  string
	Complete                    string // the autocomplete attribute
	Options                     []option
	Suggestions                 string // the id of a datalist
	Locked                      bool
	Sent                        bool // it is a secret, and the form came back refused with one
}

type option struct{ Value, Text string }

// options pairs values with their texts.
func options(pairs ...string) (list []option) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, option{pair[0], pair[1]})
	}
	return list
}

// optionsOf offers the empty value under the given text, then each value as itself.
func optionsOf(none string, values []string) []option {
	list := []option{{"", none}}
	for _, value := range values {
		list = append(list, option{value, value})
	}
	return list
}

// Input starts a field of the form. A template adds to it with the methods of input.
func (f *form) Input(name, label string) *input {
	f.drawn[name] = &input{Name: name, Label: label, Value: f.Get(name), Problem: f.Problems[name], Type: "text", Complete: "off"}
	return f.drawn[name]
}

// Checked reports whether a checkbox or radio button was sent.
func (f *form) Checked(name, value string) bool { return slices.Contains(f.Values[name], value) }

// Failed reports whether the form has come back refused.
func (f *form) Failed() bool { return f.Problem != "" || len(f.Problems) > 0 }

// Stray lists the problems that have no input to stand beside, so that the top of the form can show them.
func (f *form) Stray() []string {
	return f.problemsOf(func(field string) bool { return !f.Has(field) })
}

// Labeled lists all problems, each after the label of its input.
func (f *form) Labeled() []string { return f.problemsOf(func(string) bool { return true }) }

func (f *form) problemsOf(wanted func(field string) bool) (problems []string) {
	for _, field := range slices.Sorted(maps.Keys(f.Problems)) {
		if wanted(field) {
			label := cmp.Or(f.drawn[field], &input{Label: field}).Label
			problems = append(problems, label+": "+f.Problems[field])
		}
	}
	return problems
}

func (i *input) Hinted(hint string) *input    { i.Hint = hint; return i }
func (i *input) Like(example string) *input   { i.Example = example; return i }
func (i *input) Typed(kind string) *input     { i.Type = kind; return i }
func (i *input) Styled(class string) *input   { i.Class = class; return i }
func (i *input) Suggest(list string) *input   { i.Suggestions = list; return i }
func (i *input) Lock(locked bool) *input      { i.Locked = locked; return i }
func (i *input) Completes(what string) *input { i.Complete = what; return i }

// Box makes a checkbox, whose value is "true" if it is ticked.
func (i *input) Box() *input { return i.Of(options("", "No", "true", "Yes")) }

// Password makes a field whose value is never sent back to the browser.
func (i *input) Password(complete string) *input {
	i.Sent = i.Value != ""
	i.Type, i.Value, i.Complete = "password", "", complete
	return i
}

// Of gives a select its options. A value that is not among them is added, so
// that saving the form does not change it.
func (i *input) Of(list []option) *input {
	i.Options = list
	if !slices.ContainsFunc(list, func(o option) bool { return o.Value == i.Value }) {
		i.Options = append(slices.Clip(list), option{i.Value, i.Value})
	}
	return i
}

// textOf returns what the user sees for a value of the input.
func (i *input) textOf(value string) string {
	if at := slices.IndexFunc(i.Options, func(o option) bool { return o.Value == value }); at >= 0 {
		return i.Options[at].Text
	}
	return value
}

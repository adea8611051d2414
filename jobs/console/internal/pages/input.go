package pages

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// input is what the templates in fields.html draw.
type input struct {
	Name, Label, Value, Problem string
	Hint, Example, Type, Class  string
	Complete                    string // the autocomplete attribute
	Options                     []option
	Suggestions                 string // the id of a datalist
	Locked, Required            bool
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

// Input starts a field. The methods of input add to it.
func (f *form) Input(name, label string) input {
	f.labels[name] = label
	return input{Name: name, Label: label, Value: f.Get(name), Problem: f.Problems[name], Type: "text", Complete: "off"}
}

// Checked reports whether a checkbox or radio button was sent.
func (f *form) Checked(name, value string) bool { return slices.Contains(f.Values[name], value) }

// Failed reports whether the form has come back refused.
func (f *form) Failed() bool { return f.Problem != "" || len(f.Problems) > 0 }

// Stray lists the problems of fields that the form does not have.
func (f *form) Stray() []string {
	return f.problemsOf(func(field string) bool { return !f.hasField(field) })
}

// Labeled lists all problems, each after the label of its input.
func (f *form) Labeled() []string { return f.problemsOf(func(string) bool { return true }) }

func (f *form) problemsOf(wanted func(field string) bool) (problems []string) {
	for _, field := range slices.Sorted(maps.Keys(f.Problems)) {
		if wanted(field) {
			problems = append(problems, cmp.Or(f.labels[field], field)+": "+f.Problems[field])
		}
	}
	return problems
}

// inputFor finds the input that holds a refused field: children[2] is in
// children, and a trigger's expression, of whatever kind, in its when.
func (f *form) inputFor(field string) string {
	list, _, _ := strings.Cut(field, "[")
	item, _, _ := strings.Cut(field, ".")
	for _, name := range []string{field, item + ".when", list} {
		if f.Has(name) {
			return name
		}
	}
	return field
}

func (i input) Hinted(hint string) input    { i.Hint = hint; return i }
func (i input) Like(example string) input   { i.Example = example; return i }
func (i input) Typed(kind string) input     { i.Type = kind; return i }
func (i input) Styled(class string) input   { i.Class = class; return i }
func (i input) Suggest(list string) input   { i.Suggestions = list; return i }
func (i input) Lock(locked bool) input      { i.Locked = locked; return i }
func (i input) Completes(what string) input { i.Complete = what; return i }

// Password makes a field whose value is never sent back. If one was typed, the
// form cannot be sent again without it.
func (i input) Password(complete string) input {
	i.Required = i.Value != ""
	i.Type, i.Value, i.Complete = "password", "", complete
	return i
}

// Of gives a select its options. A value that is not among them is added, so
// that saving the form does not change it.
func (i input) Of(list []option) input {
	i.Options = list
	if !slices.ContainsFunc(list, func(o option) bool { return o.Value == i.Value }) {
		i.Options = append(slices.Clip(list), option{i.Value, i.Value})
	}
	return i
}

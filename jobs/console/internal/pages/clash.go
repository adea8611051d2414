package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/punctual/punctual/jobs/console/internal/merge"
)

// shownClash is a field that the user and someone else both changed, as the "clashes" template asks about it.
type shownClash struct {
	Input, Label string
	Sides        []clashSide
}

// clashSide is one side's whole value, cut around the part in which the sides differ.
type clashSide struct {
	Choice, Whose            string
	Before, Different, After string
}

// Clashes words the form's clashes. It takes labels and options from the inputs,
// so the template must have drawn those first.
func (f *form) Clashes() (list []shownClash) {
	for _, clash := range f.clashes {
		name, labels := clash.Field, []string{}
		if clash.Item > 0 {
			name, labels = triggerPrefix(clash.Item-1)+name, append(labels, fmt.Sprint("Trigger ", clash.Item))
		}
		drawn := cmp.Or(f.drawn[name], &input{Label: clash.Field})
		if clash.Field != "" {
			labels = append(labels, drawn.Label)
		}
		mine, theirs := f.wordSide(clash.Field, drawn, clash.Mine), f.wordSide(clash.Field, drawn, clash.Theirs)
		list = append(list, shownClash{clash.Input, strings.Join(labels, ": "), []clashSide{
			newClashSide(merge.KeepMine, "Keep yours", mine, theirs),
			newClashSide(merge.KeepTheirs, "Keep theirs", theirs, mine),
		}})
	}
	return list
}

func (f *form) wordSide(field string, drawn *input, values url.Values) string {
	side := newForm(values)
	if f.rules.describe != nil {
		if text := f.rules.describe(field, side); text != "" {
			return text
		}
	}
	return cmp.Or(drawn.textOf(side.area(field)), "(empty)")
}

func newClashSide(choice, whose, text, otherText string) clashSide {
	own, other := []rune(text), []rune(otherText)
	shorter, start, end := min(len(own), len(other)), 0, 0
	for start < shorter && own[start] == other[start] {
		start++
	}
	for start+end < shorter && own[len(own)-1-end] == other[len(other)-1-end] {
		end++
	}
	return clashSide{choice, whose, string(own[:start]), string(own[start : len(own)-end]), string(own[len(own)-end:])}
}

package merge_test

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/jobs/console/internal/merge"
)

// sendAgain merges the result once more, as when the user saves with the same choice for each clash.
func sendAgain(first merge.Result, theirs url.Values, rules merge.Rules, choice string) merge.Result {
	mine := maps.Clone(first.Values)
	for _, clash := range first.Clashes {
		mine.Set(clash.Input, choice)
	}
	return merge.Forms(merge.Versions{Base: first.Base, Mine: mine, Theirs: theirs}, rules)
}

func TestBothSidesHoldAndOnlyAChoiceEndsAClash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := merge.Versions{Base: url.Values{}, Mine: url.Values{}, Theirs: url.Values{}}
		choice := rapid.SampledFrom([]string{merge.KeepMine, merge.KeepTheirs}).Draw(t, "choice")
		replaced := rapid.Bool().Draw(t, "replaced")
		if replaced {
			v.Theirs.Set(merge.Identity, "another")
		}
		want, clashes := url.Values{}, 0
		for _, field := range []string{"app", "params", "triggers[0].zone", "triggers[0].calendar"} {
			value := rapid.SampledFrom([]string{"", "a", "b"})
			base, mine, theirs := value.Draw(t, "base"), value.Draw(t, "mine"), value.Draw(t, "theirs")
			v.Base.Set(field, base)
			v.Mine.Set(field, mine)
			v.Theirs.Set(field, theirs)
			clash := mine != base && mine != theirs && (theirs != base || replaced)
			want.Set(field, mine)
			if mine == base || clash && choice == merge.KeepTheirs {
				want.Set(field, theirs)
			}
			if clash {
				clashes++
			}
		}

		first := merge.Forms(v, listRules)
		require.Len(t, first.Clashes, clashes)
		require.Len(t, sendAgain(first, v.Theirs, listRules, "").Clashes, clashes, "saving again chooses nothing")
		chosen := sendAgain(first, v.Theirs, listRules, choice)
		require.Empty(t, chosen.Clashes)
		require.Equal(t, want, chosen.Values)
	})
}

var listRules = merge.Rules{List: "triggers", ItemKey: "when"}

// list makes a form of items such as "9" or "9/Berlin": a schedule and a zone.
func list(items string) url.Values {
	values := url.Values{}
	for i, item := range strings.Fields(items) {
		when, zone, _ := strings.Cut(item, "/")
		values.Set(fmt.Sprintf("triggers[%d].when", i), when)
		values.Set(fmt.Sprintf("triggers[%d].zone", i), zone)
	}
	return values
}

func TestItemsAreFollowedThroughAdditionsAndRemovals(t *testing.T) {
	for _, c := range []struct{ base, mine, theirs, keepingMine, keepingTheirs string }{
		{"a", "A", "a/z", "A/z", "A/z"},
		{"a", "A", "a b", "A b", "A b"},
		{"a", "a/z", "A b", "A/z b", "A/z b"},
		{"a", "a c", "a b", "a b c", "a b c"},
		{"a", "a b", "a b", "a b", "a b"},
		{"a b", "a B", "b/z", "B/z", "B/z"},
		{"a b", "a", "b", "", ""},
		{"a b", "A b", "X b", "A b", "X b"},
		{"a b", "A b", "b", "b A", "b"},
		{"a b", "b", "a/z b", "b", "a/z b"},
		{"a b", "a/y b/y", "a/z b/z", "a/y b/y", "a/z b/z"},
		{"a b", "a b/y", "c", "c b/y", "c"},
	} {
		first := merge.Forms(merge.Versions{Base: list(c.base), Mine: list(c.mine), Theirs: list(c.theirs)}, listRules)
		assert.Equal(t, c.keepingMine != c.keepingTheirs, len(first.Clashes) > 0, c)
		for choice, want := range map[string]string{merge.KeepMine: c.keepingMine, merge.KeepTheirs: c.keepingTheirs} {
			chosen := sendAgain(first, list(c.theirs), listRules, choice)
			assert.Empty(t, chosen.Clashes, c)
			assert.Equal(t, list(want), chosen.Values, c)
		}
	}
}

func TestAChoiceLapsesWhenTheyChangeTheFieldAgain(t *testing.T) {
	first := merge.Forms(merge.Versions{Base: list("a"), Mine: list("b"), Theirs: list("c")}, listRules)
	assert.Len(t, sendAgain(first, list("d"), listRules, merge.KeepMine).Clashes, 1)
}

func TestASetKeepsWhatEitherSideAddedOrDropped(t *testing.T) {
	words := merge.Set{Read: func(text string) ([]string, error) { return strings.Fields(text), nil }}
	merged := merge.Forms(merge.Versions{
		Base:   url.Values{"dates": {"1 2 3"}, "days": {"Mon"}},
		Mine:   url.Values{"dates": {"2 3 4"}, "days": {"Mon", "Tue"}},
		Theirs: url.Values{"dates": {"1 2 5"}, "days": {"Sun"}},
	}, merge.Rules{Sets: map[string]merge.Set{"dates": words, "days": {}}})
	assert.Empty(t, merged.Clashes)
	assert.Equal(t, url.Values{"dates": {"2\n4\n5"}, "days": {"Sun", "Tue"}}, merged.Values)
}

func TestASecretClashesWithoutBeingShown(t *testing.T) {
	rules := merge.Rules{Secrets: []string{"url"}}
	v := merge.Versions{Base: url.Values{"url": {"stamp 1"}}, Mine: url.Values{"url": {""}}, Theirs: url.Values{"url": {"stamp 2"}}}
	assert.Empty(t, merge.Forms(v, rules).Values.Get("url"))

	v.Mine.Set("url", "typed")
	first := merge.Forms(v, rules)
	require.Len(t, first.Clashes, 1)
	assert.NotContains(t, fmt.Sprint(first.Clashes, first.Base), "typed")
	assert.Equal(t, "typed", sendAgain(first, v.Theirs, rules, merge.KeepMine).Values.Get("url"))
	assert.Empty(t, sendAgain(first, v.Theirs, rules, merge.KeepTheirs).Values.Get("url"))
}

func TestWhatABrowserDoesToAFormIsNoChange(t *testing.T) {
	theirs := url.Values{"params": {"c"}, "join": {"true"}, "apps": {"z"}}
	merged := merge.Forms(merge.Versions{
		Base:   url.Values{"params": {"a\nb"}, "join": {""}, "apps": {"x", "y"}},
		Mine:   url.Values{"params": {"a\r\nb"}, "apps": {"y", "x"}},
		Theirs: theirs,
	}, merge.Rules{})
	assert.True(t, merged.TookTheirs)
	assert.Equal(t, theirs, merged.Values)
}

package pages

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// sent is the form that was drawn with base, and came back with mine.
func sent(base, mine url.Values) *form {
	f := newForm(maps.Clone(mine))
	f.Set(baseInput, newForm(base).asBase())
	return f
}

func TestAMergeKeepsBothSidesAndAsksWhereTheyClash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, mine, theirs := url.Values{}, url.Values{}, url.Values{}
		want, clashes := map[string]string{}, []string{}
		for _, field := range []string{"app", "apps", "params"} {
			value := rapid.SampledFrom([]string{"", "a", "b"})
			was, my, their := value.Draw(t, "was"), value.Draw(t, "mine"), value.Draw(t, "theirs")
			base.Set(field, was)
			mine.Set(field, my)
			theirs.Set(field, their)
			want[field] = my
			if my == was {
				want[field] = their
			} else if their != was && their != my {
				clashes = append(clashes, field)
			}
		}

		f := sent(base, mine)
		_, err := f.merge(newForm(theirs))
		assert.Equal(t, len(clashes) > 0, err != nil)
		assert.ElementsMatch(t, clashes, slices.Collect(maps.Keys(f.Problems)))

		again := newForm(f.Values)
		_, err = again.merge(newForm(theirs))
		require.NoError(t, err, "saving again settles it")
		for field, value := range want {
			assert.Equal(t, value, again.Get(field), field)
		}
	})
}

func TestAListIsMergedByItemOnlyWhileItsLengthStays(t *testing.T) {
	list := func(items string) url.Values {
		values := url.Values{"name": {"a"}}
		for i, item := range items {
			values.Set(fmt.Sprintf("triggers[%d].when", i), string(item))
		}
		return values
	}
	for _, c := range []struct{ base, mine, theirs, want, clash string }{
		{"ab", "Ab", "aB", "AB", ""},
		{"ab", "Ab", "Xb", "Ab", "triggers[0]"},
		{"ab", "ab", "b", "b", ""},
		{"ab", "ab", "", "", ""},
		{"", "", "abc", "abc", ""},
		{"ab", "abc", "ab", "abc", ""},
		{"ab", "a", "b", "a", "triggers"},
		{"ab", "aB", "b", "aB", "triggers"},
	} {
		f := sent(list(c.base), list(c.mine))
		_, err := f.merge(newForm(list(c.theirs)))
		f.Del(baseInput)
		assert.Equal(t, list(c.want), f.Values, c)
		assert.Equal(t, c.clash != "", err != nil && f.Problems[c.clash] != "", c)
	}
}

func TestWhatABrowserDoesToAFormIsNoChange(t *testing.T) {
	base := url.Values{"params": {"a\nb"}, "join": {""}, "apps": {"x", "y"}}
	theirs := url.Values{"params": {"c"}, "join": {"true"}, "apps": {"z"}}
	f := sent(base, url.Values{"params": {"a\r\nb"}, "apps": {"y", "x"}})
	tookTheirs, err := f.merge(newForm(theirs))
	require.NoError(t, err)
	assert.True(t, tookTheirs)
	f.Del(baseInput)
	assert.Equal(t, theirs, f.Values)
}

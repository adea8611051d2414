package merge

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// item is one item of the list in its three versions. A version that lacks it is nil.
type item struct {
	Versions
	id string // see place
}

// splitList returns the inputs outside the list, and the list's items. The stored
// items come first and in their order, then those that only the user has.
func (m *merger) splitList(v Versions) (outside Versions, items []item) {
	var base, mine, theirs []url.Values
	outside.Base, base = m.cutItems(v.Base)
	outside.Mine, mine = m.cutItems(v.Mine)
	outside.Theirs, theirs = m.cutItems(v.Theirs)

	for i := range theirs {
		items = append(items, item{Versions{Theirs: theirs[i]}, strconv.Itoa(i)})
	}
	inTheirs, inMine := m.follow(base, theirs), m.follow(base, mine)
	for i := range base {
		at := inTheirs[i]
		if at == removed {
			at, items = len(items), append(items, item{id: plain(base[i])})
		}
		items[at].Base = base[i]
		if inMine[i] != removed {
			items[at].Mine = mine[inMine[i]]
		}
	}
	for i, added := range mine {
		if slices.Contains(inMine, i) {
			continue
		}
		// If both sides added the same item, it is one item.
		at := slices.IndexFunc(items, func(it item) bool { return it.Base == nil && it.Mine == nil && Same(it.Theirs, added) })
		if at < 0 {
			at, items = len(items), append(items, item{id: plain(added)})
		}
		items[at].Mine = added
	}
	return outside, items
}

// cutItems takes the list's inputs out of a form, and names them without their item's prefix.
func (m *merger) cutItems(form url.Values) (rest url.Values, items []url.Values) {
	rest, byPrefix := url.Values{}, map[string]url.Values{}
	for input, values := range form {
		prefix, name, inList := strings.Cut(input, "].")
		if !inList {
			rest[input] = values
			continue
		}
		if byPrefix[prefix] == nil {
			byPrefix[prefix] = url.Values{}
		}
		byPrefix[prefix][name] = values
	}
	for {
		next := byPrefix[fmt.Sprintf("%s[%d", m.List, len(items))]
		if next == nil {
			return rest, items
		}
		items = append(items, next)
	}
}

const removed = -1

// follow gives, for each item of base, its index in a later version of the list, or removed.
// Items have no IDs, so it first pairs those that are equal, and then those with the same
// ItemKey.
func (m *merger) follow(base, later []url.Values) []int {
	indexes, taken := slices.Repeat([]int{removed}, len(base)), make([]bool, len(later))
	pairBy := func(key func(url.Values) string) {
		free := map[string][]int{}
		for i := range later {
			if !taken[i] {
				k := key(later[i])
				free[k] = append(free[k], i)
			}
		}
		for i := range base {
			if k := key(base[i]); indexes[i] == removed && len(free[k]) > 0 {
				indexes[i], free[k] = free[k][0], free[k][1:]
				taken[indexes[i]] = true
			}
		}
	}
	pairBy(plain)
	pairBy(func(it url.Values) string { return it.Get(m.ItemKey) })
	// The rest are paired in order, as a form adds items only at its end. If the list
	// has shrunk, nothing tells which of them was removed, so all count as removed.
	if len(later) >= len(base) {
		pairBy(func(url.Values) string { return "" })
	}
	return indexes
}

// mergeItems adds the list to the result. An item that all three versions have is
// merged field by field, and any other as a whole.
func (m *merger) mergeItems(items []item) {
	inValues, inBase := 0, 0
	for _, it := range items {
		at := place{item: inValues + 1, id: it.id}
		var values, base url.Values
		if it.Base != nil && it.Mine != nil && it.Theirs != nil {
			values, base = m.mergeFields(it.Versions, at)
		} else {
			values, base = m.mergeField("", it.Versions, at)
		}
		inValues = m.appendItem(m.Values, inValues, values)
		inBase = m.appendItem(m.Base, inBase, base)
	}
}

// appendItem adds an item, unless it is nil, to a form that has count of them. It returns the new count.
func (m *merger) appendItem(form url.Values, count int, it url.Values) int {
	if it == nil {
		return count
	}
	for name, values := range it {
		form[fmt.Sprintf("%s[%d].%s", m.List, count, name)] = values
	}
	return count + 1
}

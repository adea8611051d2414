package merge

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Set says how a field holds its members. The zero Set is a group of checkboxes,
// which sends one value for each member.
type Set struct {
	// Read finds the members in a text. The merged ones are written one to a line.
	Read func(text string) ([]string, error)
}

// merge starts from their members, adds those that the user added, and drops those
// that the user dropped. It fails if a version cannot be read.
func (s Set) merge(name string, v Versions) (_ url.Values, ok bool) {
	base, baseErr := s.members(v.Base[name])
	mine, mineErr := s.members(v.Mine[name])
	merged, theirsErr := s.members(v.Theirs[name])
	if errors.Join(baseErr, mineErr, theirsErr) != nil {
		return nil, false
	}
	maps.DeleteFunc(merged, func(member string, _ bool) bool { return base[member] && !mine[member] })
	for member := range mine {
		if !base[member] {
			merged[member] = true
		}
	}
	members := slices.Sorted(maps.Keys(merged))
	if s.Read != nil {
		members = []string{strings.Join(members, "\n")}
	}
	return url.Values{name: members}, true
}

func (s Set) members(values []string) (_ map[string]bool, err error) {
	if s.Read != nil {
		values, err = s.Read(strings.Join(values, "\n"))
	}
	members := map[string]bool{}
	for _, value := range values {
		members[value] = true
	}
	return members, err
}

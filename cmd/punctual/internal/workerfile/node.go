package workerfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a part of the file. It knows its place, so that each complaint can
// name a line and a field.
type value struct {
	node *yaml.Node
	path string
}

// A reader stores a value, or says what is wrong with it.
type reader func(value) error

func (v value) refuse(format string, args ...any) error {
	place := fmt.Sprintf("line %d", v.node.Line)
	if v.path != "" {
		place += ": " + v.path
	}
	return fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

func (v value) child(name string, node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return value{node, strings.TrimPrefix(fmt.Sprintf("%s.%.60s", v.path, name), ".")}
}

// entries visits each name and value of a mapping.
func (v value) entries(visit func(name string, entry value) error) error {
	if v.node.Kind != yaml.MappingNode && v.node.ShortTag() != "!!null" {
		return v.refuse(`must be lines of the form "name: value"`)
	}
	var nodes map[string]yaml.Node
	if err := v.node.Decode(&nodes); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		if err := visit(strings.TrimSpace(name), v.child(name, new(nodes[name]))); err != nil {
			return err
		}
	}
	return nil
}

// fields reads a mapping whose names are known, in any letter case.
func (v value) fields(readers map[string]reader) error {
	seen := map[string]bool{}
	return v.entries(func(name string, field value) error {
		name = strings.ToLower(name)
		switch {
		case strings.HasPrefix(name, "x-"): // a place for YAML anchors
			return nil
		case readers[name] == nil:
			return field.refuse("no such field; there are %s", strings.Join(slices.Sorted(maps.Keys(readers)), ", "))
		case seen[name]:
			return field.refuse("is given twice")
		}
		seen[name] = true
		return readers[name](field)
	})
}

// text reads a value as it was typed: 007 is not 7, and ~ is not nothing.
func text[S ~string](target *S) reader {
	return func(v value) error {
		switch {
		case v.node.Kind != yaml.ScalarNode || v.node.Style&yaml.TaggedStyle != 0:
			return v.refuse("must be plain text: put it in quotes")
		case strings.ContainsRune(v.node.Value, 0):
			return v.refuse("cannot hold a NUL character")
		}
		*target = S(v.node.Value)
		return nil
	}
}

// word is text whose outer blanks mean nothing.
func word(target *string) reader {
	return func(v value) error {
		err := text(target)(v)
		*target = strings.TrimSpace(*target)
		return err
	}
}

// texts reads a mapping of free names. Check says what is wrong with an entry, if anything.
func texts(target *map[string]string, check func(name, text string) string) reader {
	return func(v value) error {
		*target = map[string]string{}
		return v.entries(func(name string, entry value) error {
			var content string
			if err := text(&content)(entry); err != nil {
				return err
			}
			if problem := check(name, content); problem != "" {
				return entry.refuse("%s", problem)
			}
			(*target)[name] = content
			return nil
		})
	}
}

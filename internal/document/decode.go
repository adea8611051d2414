package document

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Decoder fills structs from nodes. Its limits apply to the sum of all its calls.
// The zero value is ready.
type Decoder struct {
	visit    func(field string, line int) // if set, it is called for each value
	problems []error

	values, objects, textBytes int
	overLimit                  error
}

// ListUnmarshaler is for an [encoding.TextUnmarshaler] that may also be written
// as a list of texts, as a command may be one line or a list of words.
type ListUnmarshaler interface {
	UnmarshalList(items []string) error
}

// Decode fills the struct that target points to, by its JSON names, which may
// be typed in any case and with _ or - between words. It returns *[Problem]
// values, joined, or else [ErrTooLarge].
func (d *Decoder) Decode(node *Node, target any) error {
	d.problems = nil
	d.value(node, reflect.ValueOf(target).Elem(), "")
	return d.err()
}

// LineOf returns the line of a field, such as triggers[1].cron. If that was left
// out, it returns the line of the nearest list or object around it. It decodes
// the node into target to find out.
func LineOf(field string, node *Node, target any) int {
	line, longest := node.Line, 0
	finder := Decoder{visit: func(path string, at int) {
		rest, within := strings.CutPrefix(field, path)
		if within && len(path) >= longest && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			line, longest = at, len(path)
		}
	}}
	_ = finder.Decode(node, target)
	return line
}

func (d *Decoder) err() error { return cmp.Or(d.overLimit, errors.Join(d.problems...)) }

// stopped reports whether there is no use in reading on.
func (d *Decoder) stopped() bool { return d.overLimit != nil || len(d.problems) >= MaxProblems }

func (d *Decoder) refuse(node *Node, path, format string, args ...any) {
	if !d.stopped() {
		d.problems = append(d.problems, &Problem{cmp.Or(path, "(top level)"), node.Line, fmt.Sprintf(format, args...)})
	}
}

// spend counts a node against the limits, and reports whether to read it. A node
// counts each time that an alias leads to it, so aliases cannot expand without end.
func (d *Decoder) spend(node *Node) bool {
	d.values++
	d.textBytes += len(node.Value)
	switch {
	case d.values > maxValues:
		d.overLimit = tooLarge("more than %d values", maxValues)
	case d.objects > maxObjects:
		d.overLimit = tooLarge("more than %d objects, such as jobs and triggers", maxObjects)
	case d.textBytes > MaxSize:
		d.overLimit = tooLarge("more than %d MiB of text in all, with aliases expanded", MaxSize>>20)
	}
	return !d.stopped()
}

// A struct of textType, such as a time, is written as one value and not as an object.
var textType = reflect.TypeFor[encoding.TextUnmarshaler]()

// value fills v from a node. path is the field's name in complaints, such as triggers[1].cron.
func (d *Decoder) value(written *Node, v reflect.Value, path string) {
	if d.visit != nil {
		d.visit(path, written.Line)
	}
	node := resolve(written)
	if v.Kind() == reflect.Struct && !reflect.PointerTo(v.Type()).Implements(textType) {
		d.objects++
	}
	if !d.spend(node) || IsNull(node) {
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	target := v.Addr().Interface()
	_, isText := target.(encoding.TextUnmarshaler)
	asList, mayBeList := target.(ListUnmarshaler)
	switch {
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		d.refuse(written, path, "starts with !, so it must be in quotes")
	case mayBeList && IsList(node):
		var items []string
		d.list(node, reflect.ValueOf(&items).Elem(), path)
		if err := asList.UnmarshalList(items); err != nil {
			d.refuse(written, path, "%v", err)
		}
	case !isText && (v.Kind() == reflect.Slice || v.Kind() == reflect.Func):
		d.list(node, v, path)
	case !isText && (v.Kind() == reflect.Struct || v.Kind() == reflect.Map):
		d.object(node, v, path, map[string]bool{}, 0)
	case node.Kind != yaml.ScalarNode:
		d.refuse(written, path, "must be a single value: to pass a list or an object as text, put it in quotes")
	default:
		if err := SetScalar(target, node.Value); err != nil {
			d.refuse(written, path, "%v", err)
		}
	}
}

func (d *Decoder) list(node *Node, v reflect.Value, path string) {
	if !IsList(node) {
		d.refuse(node, path, "must be a list")
		return
	}
	if v.Kind() == reflect.Func {
		return // an [Each] has had its items already
	}
	v.SetZero()
	v.Grow(len(node.Content))
	for i, item := range node.Content {
		if d.stopped() {
			return
		}
		v.SetLen(i + 1)
		d.value(item, v.Index(i), indexed(path, i))
	}
}

// object fills a struct or a map. For YAML's << key, it then calls itself with
// each merged object. taken has the fields that are set already, which a merged
// object must not overwrite. merges is the depth of those calls.
func (d *Decoder) object(node *Node, v reflect.Value, path string, taken map[string]bool, merges int) {
	if node.Kind != yaml.MappingNode {
		d.refuse(node, path, "must be an object, %s", describeKeys(v.Type()))
		return
	}
	var merged []*Node
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), pair[1]
		if !d.spend(key) {
			return
		}
		name, known := nameOf(key.Value, v.Type())
		switch {
		case key.Tag == "!!merge" && IsList(value):
			merged = append(merged, resolve(value).Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !known:
			d.refuse(key, join(path, fmt.Sprintf("%.60s", key.Value)), "%s", fieldsOf(v.Type()).explain(key.Value))
		case own[name]:
			d.refuse(key, join(path, name), "is given twice")
		case !taken[name]:
			taken[name] = true
			d.member(value, v, name, join(path, name))
		}
		own[name] = true
		if len(merged) > maxMerges {
			d.refuse(key, path, "<< names more than %d objects", maxMerges)
			return
		}
	}
	for _, other := range merged {
		if merges == maxMerges {
			d.refuse(node, path, "<< is nested more than %d deep", maxMerges)
		}
		if len(d.problems) > 0 || !d.spend(other) {
			return
		}
		d.object(resolve(other), v, path, taken, merges+1)
	}
}

const maxMerges = 100

// member fills one field of a struct, or one entry of a map.
func (d *Decoder) member(node *Node, v reflect.Value, name, path string) {
	if v.Kind() == reflect.Struct {
		d.value(node, v.FieldByIndex(fieldsOf(v.Type()).byKey[Fold(name)].index), path)
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	entry := reflect.New(v.Type().Elem()).Elem()
	d.value(node, entry, path)
	v.SetMapIndex(reflect.ValueOf(name).Convert(v.Type().Key()), entry)
}

// nameOf returns the field that a key means. A map takes any key, as it is.
func nameOf(key string, t reflect.Type) (name string, known bool) {
	if t.Kind() == reflect.Map {
		return key, true
	}
	f, known := fieldsOf(t).byKey[Fold(key)]
	return f.name, known
}

func describeKeys(t reflect.Type) string {
	if t.Kind() == reflect.Map {
		return `with lines such as "name: value"`
	}
	return "with fields such as " + fieldsOf(t).names[0]
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func indexed(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

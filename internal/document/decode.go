package document

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/punctual/punctual/jobs"
)

// maxProblems is how many complaints are worth reading at once.
const maxProblems = 20

// Decoder fills structs from the nodes of one document. The zero value is ready.
type Decoder struct {
	visit    func(field string, line int) // if set, hears of each value
	values   int
	problems []error
}

// Decode fills the struct that target points to, by its JSON names, which may
// be typed in any case and with _ or - between words. Its complaints are
// *jobs.FieldError values, joined.
func (d *Decoder) Decode(node *yaml.Node, target any) error {
	d.problems = nil
	d.value(node, reflect.ValueOf(target).Elem(), "")
	if d.values > maxValues {
		return errTooManyValues
	}
	return errors.Join(d.problems...)
}

func (d *Decoder) refuse(path, format string, args ...any) {
	if path == "" {
		path = "(top level)"
	}
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, &jobs.FieldError{Field: path, Problem: fmt.Sprintf(format, args...)})
	}
}

// spend reports whether the document may have one more value. It ends aliases
// that multiply or contain themselves.
func (d *Decoder) spend() bool {
	d.values++
	return d.values <= maxValues
}

func (d *Decoder) reach(path string, node *yaml.Node) {
	if d.visit != nil {
		d.visit(path, node.Line)
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (d *Decoder) value(node *yaml.Node, v reflect.Value, path string) {
	d.reach(path, node)
	if node = resolve(node); !d.spend() || isNull(node) {
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch {
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		d.refuse(path, "starts with !, so it must be in quotes")
	case v.Kind() == reflect.Slice:
		d.list(node, v, path)
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		d.object(node, v, path, map[string]bool{}, 0)
	case node.Kind != yaml.ScalarNode:
		d.refuse(path, "must be a single value: to pass a list or an object as text, put it in quotes")
	default:
		if err := SetScalar(v.Addr().Interface(), node.Value); err != nil {
			d.refuse(path, "%v", err)
		}
	}
}

func (d *Decoder) list(node *yaml.Node, v reflect.Value, path string) {
	if node.Kind != yaml.SequenceNode {
		d.refuse(path, "must be a list")
		return
	}
	if d.values+len(node.Content) > maxValues {
		d.values = maxValues + 1
		return
	}
	v.SetZero()
	for i, item := range node.Content {
		if len(d.problems) == maxProblems {
			return
		}
		v.Grow(1)
		v.SetLen(i + 1)
		d.value(item, v.Index(i), path+"["+strconv.Itoa(i)+"]")
	}
}

// object fills the fields of v that are not taken yet. It calls itself for
// YAML's << key, whose fields give way to the object's own.
func (d *Decoder) object(node *yaml.Node, v reflect.Value, path string, taken map[string]bool, merges int) {
	if node.Kind != yaml.MappingNode {
		d.refuse(path, "must be an object, with fields such as %s", fieldsOf(v.Type()).names[0])
		return
	}
	var (
		known  = fieldsOf(v.Type())
		own    []string
		merged []*yaml.Node
	)
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		f, ok := known.byKey[fold(key.Value)]
		switch {
		case !d.spend():
			return
		case key.Tag == "!!merge" && resolve(value).Kind == yaml.SequenceNode:
			merged = append(merged, resolve(value).Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !ok:
			unknown := join(path, fmt.Sprintf("%.60s", key.Value))
			d.reach(unknown, key)
			d.refuse(unknown, "%s", known.explain(key.Value))
		case slices.Contains(own, f.name):
			d.reach(join(path, f.name), key)
			d.refuse(join(path, f.name), "is given twice")
		default:
			own = append(own, f.name)
			if !taken[f.name] {
				taken[f.name] = true
				d.value(value, v.FieldByIndex(f.index), join(path, f.name))
			}
		}
	}
	const maxMerges = 32
	for _, other := range merged {
		if merges == maxMerges {
			d.refuse(path, "<< is nested more than %d deep", maxMerges)
		}
		if len(d.problems) > 0 || !d.spend() {
			return
		}
		d.object(resolve(other), v, path, taken, merges+1)
	}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold returns what all accepted spellings of a field's name have in common.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

type field struct {
	name  string
	index []int
}

type fields struct {
	names []string
	byKey map[string]field
}

// explain says why a key is none of the fields.
func (f fields) explain(key string) string {
	if strings.HasPrefix(fold(key), "glue") { // as jobs that come from xxl-job have
		return "GLUE jobs are not supported: Punctual never sends or runs source code. Move the code into a handler of the worker, and name it in handler"
	}
	return "no such field; there are " + strings.Join(f.names, ", ")
}

var fieldCache sync.Map // reflect.Type to fields

func fieldsOf(t reflect.Type) fields {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(fields)
	}
	found := fields{byKey: map[string]field{}}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			found.names = append(found.names, name)
			found.byKey[fold(name)] = field{name, f.Index}
		}
	}
	fieldCache.Store(t, found)
	return found
}

// FieldErrors lists the field errors that err wraps or joins.
func FieldErrors(err error) (found []*jobs.FieldError) {
	switch err := err.(type) { //nolint:errorlint // this is the walk that errors.As does, to its end
	case *jobs.FieldError:
		found = append(found, err)
	case interface{ Unwrap() error }:
		found = FieldErrors(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			found = append(found, FieldErrors(joined)...)
		}
	}
	return found
}

package document

import (
	"reflect"
	"strings"
	"sync"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Fold gives all accepted spellings of a field's name one form: At_Most_Once is atmostonce.
func Fold(name string) string { return separators.Replace(strings.ToLower(name)) }

type field struct {
	name  string
	index []int
}

// fields are those of one struct type.
type fields struct {
	names []string
	byKey map[string]field // by the folded name
}

// explain says why a key is none of the fields.
func (f fields) explain(key string) string {
	if strings.HasPrefix(Fold(key), "glue") { // fields of xxl-job's jobs that hold source code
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
			found.byKey[Fold(name)] = field{name, f.Index}
		}
	}
	fieldCache.Store(t, found)
	return found
}

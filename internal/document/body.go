package document

import (
	"errors"
	"io"
	"reflect"
)

// Each is the type for a top-level field whose list may be too long to hold in
// memory. [ReadJSON] calls the function with each item as it arrives.
type Each[T any] func(item T)

// ReadJSON fills the struct that target points to from a stream of JSON, as
// [Decoder.Decode] does. It stops reading at a limit, or after [MaxProblems] problems.
// A blank stream leaves target as it is.
func ReadJSON(r io.Reader, target any) error {
	var d Decoder
	body := reflect.ValueOf(target).Elem()
	root, err := scanJSON(asUTF8(r), func(key string) func(*Node) error {
		f, known := fieldsOf(body.Type()).byKey[Fold(key)]
		if !known || body.FieldByIndex(f.index).Kind() != reflect.Func {
			return nil
		}
		return d.itemsFor(body.FieldByIndex(f.index), f.name)
	})
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return explainEncoding(err)
	}
	d.value(root, body, "")
	return d.err()
}

// itemsFor returns a function that decodes an item and passes it to an [Each].
func (d *Decoder) itemsFor(each reflect.Value, path string) func(*Node) error {
	item, count := reflect.New(each.Type().In(0)).Elem(), 0
	return func(node *Node) error {
		item.SetZero()
		d.value(node, item, indexed(path, count))
		count++
		switch {
		case d.stopped():
			return d.err()
		case count > MaxItems:
			return tooLarge("more than %d %s", MaxItems, path)
		case len(d.problems) == 0: // after a problem, items are read only to find further problems
			each.Call([]reflect.Value{item})
		}
		return nil
	}
}

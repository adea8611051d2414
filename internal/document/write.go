package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// WriteList writes a key and its list as YAML that [Scan] reads back, with the
// names and the order that fields have in JSON.
func WriteList[T any](w io.Writer, key string, list []T) error {
	heading := key + ":\n"
	if _, err := io.WriteString(w, heading); err != nil {
		return err
	}
	// One item at a time, since an encoder holds on to all that it has written.
	for _, item := range list {
		text, err := ToYAML(map[string][]T{key: {item}})
		if err != nil {
			return err
		}
		if _, err := w.Write(bytes.TrimPrefix(text, []byte(heading))); err != nil {
			return err
		}
	}
	return nil
}

// ToYAML is [json.Marshal] for YAML.
func ToYAML(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	root, err := scanJSON(bytes.NewReader(data), noLists)
	if err != nil {
		return nil, err
	}
	walk(root, quoteUntidyText)
	return yaml.Dump(root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
}

var untidy = regexp.MustCompile(`^[\s\p{Z}]|[\x{85}\x{2028}\x{2029}]`)

// quoteUntidyText keeps text out of YAML's block style where that would not read back the same.
func quoteUntidyText(node *Node) {
	if untidy.MatchString(node.Value) {
		node.Style = yaml.DoubleQuotedStyle
	}
}

// WriteJSONList writes a list an item at a time, where [json.Marshal] would hold
// several copies of all its text.
func WriteJSONList[T any](out *bufio.Writer, list []T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = out.WriteByte('[') // the writer keeps its first error
	for i := range list {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		if err := encoder.Encode(&list[i]); err != nil {
			return err
		}
	}
	return out.WriteByte(']')
}

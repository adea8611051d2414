package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// documentSize is the size, in bytes, after which [WriteList] begins a new
// document. Reading a YAML document takes many times its size in memory.
const documentSize = 1 << 20

// WriteList writes a key and its list as YAML that [Scan] reads back, with the
// names and the order that fields have in JSON. A long list is spread over
// several documents, each of which has the key.
func WriteList[T any](w io.Writer, key string, list []T) error {
	heading := key + ":\n"
	if _, err := io.WriteString(w, heading); err != nil {
		return err
	}
	written := 0 // in the present document
	for _, item := range list {
		// Each item is encoded alone, under the key so that it is indented, because
		// the size of a document is known only once its items are text.
		text, err := ToYAML(map[string][]T{key: {item}})
		if err != nil {
			return err
		}
		if written < documentSize {
			text = bytes.TrimPrefix(text, []byte(heading))
		} else {
			text, written = append([]byte("---\n"), text...), 0
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		written += len(text)
	}
	return nil
}

// WriteComments writes lines as comments, to go before a list. Comments count towards
// the size of a document, so many of them get documents of their own.
func WriteComments(w io.Writer, lines []string) error {
	const room = documentSize / 4 // for one line, and for those before it
	written := 0
	for _, line := range lines {
		text := "# " + strings.ToValidUTF8(line[:min(len(line), room)], "") + "\n"
		if written += len(text); written >= room {
			text, written = text+"---\n", 0
		}
		if _, err := io.WriteString(w, text); err != nil {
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
	quoteUntidyText(root)
	return yaml.Dump(root, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
}

var untidy = regexp.MustCompile(`^[\s\p{Z}]|[\x{85}\x{2028}\x{2029}]`)

// quoteUntidyText puts quotes around each text in a tree that starts with a blank
// or has an unusual line break. In YAML's block style, it would not read back the same.
func quoteUntidyText(node *Node) {
	if untidy.MatchString(node.Value) {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteUntidyText(child)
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

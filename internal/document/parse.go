// Package document reads JSON and YAML that people wrote into the structs of
// package jobs. It differs from the usual decoders in that every complaint
// names a field and a line, and in that text stays as it was typed: 007 is not 7.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of one document.
const (
	MaxSize   = 32 << 20  // bytes
	maxValues = 4_000_000 // with YAML's aliases expanded
)

var errTooManyValues = fmt.Errorf("more than %d values", maxValues)

// ParseJSON parses one JSON value.
func ParseJSON(data []byte) (*yaml.Node, error) {
	data, err := text(data)
	if err != nil {
		return nil, err
	}
	return parseJSON(data)
}

// parse parses one JSON value, or any number of YAML documents.
func parse(data []byte) ([]*yaml.Node, error) {
	data, err := text(data)
	if err != nil {
		return nil, err
	}
	// YAML is not quite a superset: it refuses JSON's escapes for emoji.
	if json.Valid(data) {
		root, err := parseJSON(data)
		return []*yaml.Node{root}, err
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, withHint(err, data)
		case !isNull(document.Content[0]):
			roots = append(roots, document.Content[0])
		}
	}
}

func text(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the text is not UTF-8: save it in that encoding")
	}
	return data, nil
}

// hints explain the slips that YAML's own messages do not.
var hints = []struct {
	slip *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`(?mi)^[ -]*cron: +[*@](?:[ /]|[a-z]+\b)`), "put the cron expression in quotes"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("(?m)^ *```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *(//|/\*)`), "remove the comment, or start it with #"},
	{regexp.MustCompile(`(?m)(^ *|[:-])\x{a0}`), "replace the no-break space with a plain one"},
}

func withHint(err error, data []byte) error {
	for _, h := range hints {
		if at := h.slip.FindIndex(data); at != nil {
			return fmt.Errorf("%w (on line %d, %s)", err, lineAt(data, int64(at[0])), h.hint)
		}
	}
	return err
}

func lineAt(data []byte, offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

func parseJSON(data []byte) (*yaml.Node, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("not JSON: line %d: %w", lineAt(data, syntax.Offset), err)
		}
		return nil, err
	}
	p := jsonParser{data: data, tokens: json.NewDecoder(bytes.NewReader(data)), line: 1}
	p.tokens.UseNumber()
	return p.value()
}

// jsonParser turns valid JSON into the tree that YAML has.
type jsonParser struct {
	data         []byte
	tokens       *json.Decoder
	offset       int64
	line, values int
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.tokens.Token()
	if err != nil {
		return nil, err
	}
	if p.values++; p.values > maxValues {
		return nil, errTooManyValues
	}
	end := p.tokens.InputOffset()
	p.line += lineAt(p.data[p.offset:], end-p.offset) - 1
	p.offset = end

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		node.Tag, node.Value = "!!null", "null"
	case string:
		node.Tag, node.Value = "!!str", token
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.tokens.More() {
			child, err := p.value()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.tokens.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

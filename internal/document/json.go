package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"
)

// jsonParser builds nodes from the tokens of encoding/json, so that one [Decoder]
// serves both formats.
type jsonParser struct {
	tokens *json.Decoder
	lists  Lists

	uncounted bytes.Buffer // input after offset, whose line breaks are not yet added to line
	offset    int64
	line      int
	held      int // nodes in memory; the items of a long list are let go one by one
}

// scanJSON parses one value, and returns [io.EOF] if there is none.
func scanJSON(r io.Reader, lists Lists) (*Node, error) {
	p := &jsonParser{lists: lists, line: 1}
	p.tokens = json.NewDecoder(io.TeeReader(r, &p.uncounted))
	p.tokens.UseNumber()
	root, err := p.value(0, lists(""))
	if err != nil {
		return nil, err
	}
	switch _, err := p.token(); {
	case err == nil:
		return nil, fmt.Errorf("not JSON: line %d: more follows the value", p.line)
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return root, nil
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.tokens.Token()
	end := p.tokens.InputOffset()
	p.line += countLines(p.uncounted.Next(int(end - p.offset)))
	p.offset = end
	if _, bad := errors.AsType[*json.SyntaxError](err); bad || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("not JSON: line %d: %w", p.line, err)
	}
	return token, err
}

// innerToken reads a token inside a list or an object, where the end of the input is an error.
func (p *jsonParser) innerToken() (json.Token, error) {
	token, err := p.token()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("not JSON: line %d: it ends too soon", p.line)
	}
	return token, err
}

// value parses the next value. If that is a list and take is set, take gets its items.
func (p *jsonParser) value(depth int, take func(*Node) error) (*Node, error) {
	next := p.innerToken
	if depth == 0 {
		next = p.token
	}
	token, err := next()
	p.held++
	switch {
	case err != nil:
		return nil, err
	case p.held > maxHeld:
		return nil, tooLarge("line %d: more than %d values in one job or other object", p.line, maxHeld)
	case depth > maxDepth:
		return nil, tooLarge("line %d: nested more than %d deep", p.line, maxDepth)
	}
	node := &Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		node.Tag, node.Value = "!!null", "null"
	case string:
		node.Tag, node.Value = "!!str", token
	case json.Delim:
		if token == '{' {
			err = p.object(node, depth)
		} else {
			err = p.list(node, depth, take)
		}
		if err == nil {
			_, err = p.innerToken()
		}
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

func (p *jsonParser) object(node *Node, depth int) error {
	node.Kind = yaml.MappingNode
	for p.tokens.More() {
		key, err := p.value(depth+1, nil)
		if err != nil {
			return err
		}
		var take func(*Node) error
		if depth == 0 && key.Value != "" {
			take = p.lists(key.Value)
		}
		value, err := p.value(depth+1, take)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, key, value)
	}
	return nil
}

func (p *jsonParser) list(node *Node, depth int, take func(*Node) error) error {
	node.Kind = yaml.SequenceNode
	for p.tokens.More() {
		before := p.held
		item, err := p.value(depth+1, nil)
		if err != nil {
			return err
		}
		if take == nil {
			node.Content = append(node.Content, item)
			continue
		}
		if err := take(item); err != nil {
			return err
		}
		p.held = before
	}
	return nil
}

package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
)

var errLargePiece = tooLarge(`more than %d values in one piece: give each job a line of its own that starts with "- "`, maxHeld)

// yamlScanner puts the pieces of a YAML file together again, less the items of
// its long lists.
type yamlScanner struct {
	lists   Lists
	found   func(root *Node) error
	anchors anchors
	root    *Node // of the document that is being read; nil between two
	held    int   // values in root
}

func scanYAML(data []byte, lists Lists, found func(root *Node) error) error {
	s := &yamlScanner{lists: lists, found: found, anchors: anchors{byName: map[string]*Node{}}}
	for p := range pieces(data, lists) {
		if err := s.read(p); err != nil {
			return err
		}
	}
	return s.endDocument()
}

func (s *yamlScanner) read(p piece) error {
	if s.held+s.anchors.countValues()+mostValues(p.text) > maxHeld {
		return fmt.Errorf("line %d: %w", p.line, errLargePiece)
	}
	loader, err := yaml.NewLoader(bytes.NewReader(p.text), yaml.WithPlugin(&s.anchors))
	if err != nil {
		return err
	}
	for begin := p.begin; ; begin = newDocument {
		var document Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explainSyntax(err, p)
		}
		node := document.Content[0]
		walk(node, func(n *Node) { n.Line += p.line - 1 })
		if err := s.add(node, begin, p.list); err != nil {
			return err
		}
	}
}

func (s *yamlScanner) add(node *Node, begin beginning, list string) error {
	switch {
	case begin == moreItems:
		return passItems(node, s.lists(list))
	case begin == moreKeys && (node.Kind != yaml.MappingNode || s.root == nil || s.root.Kind != yaml.MappingNode):
		return fmt.Errorf("not YAML: line %d: this is neither an item of the list above nor a key beside it", node.Line)
	case begin == newDocument:
		if err := s.endDocument(); err != nil || IsNull(node) {
			return err
		}
		s.root = &Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Alias: node.Alias, Line: node.Line}
	}
	if take := s.lists(""); take != nil && IsList(node) {
		return passItems(node, take)
	}
	for i, child := range node.Content {
		if isValue := node.Kind == yaml.MappingNode && i%2 == 1; isValue && IsList(child) && node.Content[i-1].Value != "" {
			if take := s.lists(node.Content[i-1].Value); take != nil {
				if err := passItems(child, take); err != nil {
					return err
				}
				child = &Node{Kind: yaml.SequenceNode, Line: child.Line}
			}
		}
		walk(child, func(*Node) { s.held++ })
		s.root.Content = append(s.root.Content, child)
	}
	return nil
}

func (s *yamlScanner) endDocument() error {
	root := s.root
	s.root, s.held = nil, 0
	if root == nil {
		return nil
	}
	return s.found(root)
}

func passItems(list *Node, take func(*Node) error) error {
	for _, item := range resolve(list).Content {
		if err := take(item); err != nil {
			return err
		}
	}
	return nil
}

// walk visits a tree, without following aliases.
func walk(node *Node, visit func(*Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// anchors carries YAML's anchors from piece to piece, as a plugin of its loader.
type anchors struct {
	byName    map[string]*Node
	uncounted []*Node
	values    int
}

func (a *anchors) NewAliasDataContext(yaml.AliasDataServices) (yaml.AliasDataContext, error) {
	return a, nil
}

func (*anchors) BeginDocument() error { return nil }
func (*anchors) EndDocument() error   { return nil }

func (a *anchors) DefineAnchor(name string, node *Node) error {
	a.byName[name], a.uncounted = node, append(a.uncounted, node)
	return nil
}

func (a *anchors) ResolveAlias(name string) (*Node, bool, error) {
	node, found := a.byName[name]
	return node, found, nil
}

// countValues says how many values the anchors keep in memory, or that they are too many.
func (a *anchors) countValues() int {
	for _, node := range a.uncounted {
		if a.values <= maxHeld {
			walk(node, func(*Node) { a.values++ })
		}
	}
	a.uncounted = nil
	return a.values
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

func explainSyntax(err error, p piece) error {
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		err = fmt.Errorf("not YAML: line %d: %s", p.line-1+cmp.Or(syntax.Mark.Line, 1), syntax.Message)
	}
	for _, h := range hints {
		if at := h.slip.FindIndex(p.text); at != nil {
			return fmt.Errorf("%w (on line %d, %s)", err, p.line+countLines(p.text[:at[0]]), h.hint)
		}
	}
	return err
}

package workerfile

import (
	"bytes"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/punctual/punctual/internal/document"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 4 << 20

// Parse reads YAML or JSON, and refuses a file that a worker could not follow.
// Each complaint names a line and a field.
func Parse(data []byte) (File, error) {
	root, err := onlyDocument(data)
	if err != nil {
		return File{}, err
	}
	keepAsTyped(root)
	var file File
	err = new(document.Decoder).Decode(root, &file)
	problems := document.Errors[*document.Problem](err)
	switch {
	case err == nil:
		problems = file.tidy()
		for _, problem := range problems {
			problem.Line = document.LineOf(problem.Field, root, new(File))
		}
	case problems == nil:
		return File{}, err
	}
	var located []error
	for _, problem := range problems {
		located = append(located, fmt.Errorf("line %d: %w", problem.Line, problem))
	}
	return file, errors.Join(located...)
}

func onlyDocument(data []byte) (root *document.Node, _ error) {
	data, err := document.Load(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	noLongLists := func(string) func(*document.Node) error { return nil }
	err = document.Scan(data, noLongLists, func(found *document.Node) error {
		if root != nil {
			return fmt.Errorf("line %d: a second document begins; a worker serves one app", found.Line)
		}
		root = found
		return nil
	})
	if err != nil {
		return nil, err
	}
	if root == nil {
		return nil, errors.New("the file is empty")
	}
	return root, nil
}

// keepAsTyped undoes YAML's reading of ~ and null as nothing, in the places where
// they mean the home folder and a word. It also drops the x- keys, which hold anchors.
func keepAsTyped(root *document.Node) {
	var visit func(node *document.Node)
	visit = func(node *document.Node) {
		for _, child := range node.Content {
			if child.Kind == yaml.ScalarNode && (child.Value == "~" || node.Kind == yaml.SequenceNode) && document.IsNull(child) {
				child.Tag = "!!str"
			}
			visit(child)
		}
	}
	visit(root)
	*root = *document.WithoutAnchorKeys(root)
}

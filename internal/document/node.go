package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// IsList reports whether a node is a list, or an alias of one.
func IsList(node *Node) bool { return resolve(node).Kind == yaml.SequenceNode }

// IsNull reports whether a node is null or left blank.
func IsNull(node *Node) bool {
	node = resolve(node)
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Pairs returns the keys and values of an object, and nothing for any other node.
func Pairs(node *Node) (pairs []Pair) {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		pairs = append(pairs, Pair{pair[0], pair[1]})
	}
	return pairs
}

// Pair is one field of an object.
type Pair struct{ Key, Value *Node }

// WithoutAnchorKeys leaves out an object's keys that start with x-. By a common
// convention they are only there to hold YAML anchors.
func WithoutAnchorKeys(node *Node) *Node {
	if node.Kind != yaml.MappingNode {
		return node
	}
	rest := &Node{Kind: yaml.MappingNode, Line: node.Line}
	for _, pair := range Pairs(node) {
		if !strings.HasPrefix(pair.Key.Value, "x-") {
			rest.Content = append(rest.Content, pair.Key, pair.Value)
		}
	}
	return rest
}

func resolve(node *Node) *Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Package document reads JSON and YAML that people wrote into structs. It
// differs from the usual decoders in three ways: every complaint names a field
// and a line; text stays as it was typed, so that 007 is not 7; and limits bound
// the memory that any input can take.
//
// Reading has two steps. A library parses the text into [Node] values, which know
// their lines. A [Decoder] then fills a struct from those.
package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the limit of one input, in bytes. It also holds for its text once
// YAML's aliases are expanded.
const MaxSize = 32 << 20

// MaxItems is the limit of a long list, such as the jobs of one apply.
const MaxItems = 200_000

const (
	maxValues  = 4_000_000 // that one Decoder reads, with aliases expanded
	maxObjects = 600_000   // among those values
	maxHeld    = 250_000   // values of JSON outside its long lists, or in one item of such a list
	maxDepth   = 100       // of JSON's lists and objects inside one another
)

// ErrTooLarge marks an input that is past a limit. The message names the limit.
var ErrTooLarge = errors.New("too large")

func tooLarge(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrTooLarge, fmt.Sprintf(format, args...))
}

// Node is a parsed value.
type Node = yaml.Node

// Lists says which lists at the top of a document are long, such as that of the
// jobs. Given the key of such a list, it returns a function that takes the items
// one by one. The key "" stands for a document that is itself a list. For other
// keys it returns nil.
type Lists func(key string) func(item *Node) error

// Scan parses one JSON value or any number of YAML documents, which [Load] has
// read. For each, it passes on the items of the long lists, and then calls found.
// found must not read those items again: of JSON, they are not kept.
func Scan(data []byte, lists Lists, found func(root *Node) error) error {
	// The YAML library cannot read all JSON: it refuses JSON's escapes for emoji.
	if !json.Valid(data) {
		err := scanYAML(data, lists, found)
		if errors.Is(err, errLargeDocument) && bytes.IndexAny(bytes.TrimSpace(data), "{[") == 0 {
			// This is more likely JSON with a slip, and then the slip's line helps more.
			_, asJSON := scanJSON(bytes.NewReader(data), skipLists)
			return cmp.Or(asJSON, err)
		}
		return err
	}
	root, err := scanJSON(bytes.NewReader(data), lists)
	if err != nil {
		return err
	}
	return found(root)
}

// Load reads a whole file as UTF-8.
func Load(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(asUTF8(r), MaxSize+1))
	if len(data) > MaxSize {
		return nil, tooLarge("more than %d MiB", MaxSize>>20)
	}
	return data, explainEncoding(err)
}

// Read fills the struct that target points to from a file of YAML or JSON. Keys
// at the top that start with x- are left for anchors. Each complaint starts with
// the file's name and, where it has one, a line.
func Read(file string, r io.Reader, target any) error {
	data, err := Load(r)
	if err == nil {
		seen := false
		err = Scan(data, noLists, func(root *Node) error {
			if seen {
				return fmt.Errorf("line %d: a second document begins here; there may be only one", root.Line)
			}
			seen = true
			return new(Decoder).Decode(WithoutAnchorKeys(root), target)
		})
	}
	var located []error
	for _, problem := range Errors[*Problem](err) {
		located = append(located, fmt.Errorf("%s:%d: %w", file, problem.Line, problem))
	}
	if err != nil && located == nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return errors.Join(located...)
}

func noLists(string) func(*Node) error { return nil }

func skipLists(string) func(*Node) error { return func(*Node) error { return nil } }

func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
}

func explainEncoding(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return errors.New("the text is not UTF-8: save it in that encoding")
	}
	return err
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

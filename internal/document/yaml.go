package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxDocument limits one YAML document, in bytes. The library builds a whole
// document before it returns any of it. That takes about 20 times the size for
// usual text, and 500 times for the densest, such as a long run of commas.
const maxDocument = 2 << 20

var errLargeDocument = tooLarge(`this YAML document is over %d MiB: split it, with a line of "---" between the parts, or use JSON`, maxDocument>>20)

// startsDocument reports whether a line begins a document. YAML allows such a line
// nowhere else, not even inside quotes.
func startsDocument(line []byte) bool {
	rest, hasDashes := bytes.CutPrefix(line, []byte("---"))
	return hasDashes && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

// checkDocumentSizes refuses text with a document past maxDocument, before any is parsed.
func checkDocumentSizes(data []byte) error {
	size, firstLine, lineNumber := 0, 1, 0
	for line := range bytes.Lines(data) {
		lineNumber++
		if startsDocument(line) {
			size, firstLine = 0, lineNumber
		}
		if size += len(line); size > maxDocument {
			return fmt.Errorf("line %d: %w", firstLine, errLargeDocument)
		}
	}
	return nil
}

func scanYAML(data []byte, lists Lists, found func(root *Node) error) error {
	if err := checkDocumentSizes(data); err != nil {
		return err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	for {
		var document Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explainSyntax(err, data)
		}
		root := document.Content[0]
		if IsNull(root) {
			continue
		}
		if err := passLists(root, lists); err != nil {
			return err
		}
		if err := found(root); err != nil {
			return err
		}
	}
}

// passLists hands each item of a document's long lists to the function that takes it.
func passLists(root *Node, lists Lists) error {
	if err := passItems(root, lists("")); err != nil {
		return err
	}
	for _, pair := range Pairs(root) {
		if pair.Key.Value == "" { // to lists, the empty key means the document itself
			continue
		}
		if err := passItems(pair.Value, lists(pair.Key.Value)); err != nil {
			return err
		}
	}
	return nil
}

// passItems does nothing if the node is no list, or take is nil.
func passItems(node *Node, take func(*Node) error) error {
	if take == nil || !IsList(node) {
		return nil
	}
	for _, item := range resolve(node).Content {
		if err := take(item); err != nil {
			return err
		}
	}
	return nil
}

// hints say how to mend common slips, for which the library's messages are cryptic.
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

func explainSyntax(err error, data []byte) error {
	if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
		err = fmt.Errorf("not YAML: line %d: %s", cmp.Or(syntax.Mark.Line, 1), syntax.Message)
	}
	for _, h := range hints {
		if at := h.slip.FindIndex(data); at != nil {
			return fmt.Errorf("%w (on line %d, %s)", err, 1+countLines(data[:at[0]]), h.hint)
		}
	}
	return err
}

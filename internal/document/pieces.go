package document

import (
	"bytes"
	"iter"
	"regexp"
)

// The YAML library builds all of its input as a tree, of up to 200 times the
// size. So it is given a piece at a time. Pieces are cut where a document
// begins, and between the items of a long list. A cut in the wrong place, which
// only wrongly indented quotes or brackets can cause, leaves them unclosed: it
// is an error, and never another meaning.

// pieceSize is the size from which a long list is cut at its next item.
const pieceSize = 64 << 10

type piece struct {
	text  []byte
	line  int // of its start, counted from 1
	begin beginning
	list  string // for moreItems, the list's key
}

// A beginning is how a piece relates to the one before.
type beginning int

const (
	newDocument beginning = iota
	moreItems             // of the list in which that piece ended
	moreKeys              // of the document, after such a list
)

var (
	documentMarker = regexp.MustCompile(`^---(\s|$)`)
	keyOfBlock     = regexp.MustCompile(`^["']?([\w -]+?)["']?\s*:\s*(&\S+\s*)?(#.*)?\s*$`)
)

// A cutter follows the indentation of one document, line by line.
type cutter struct {
	lists      Lists
	rootIndent int    // -1 before the document's first line
	inList     bool   // within a long list, or just after its key
	list       string // that list's key
	itemIndent int    // -1 before its first item
}

func pieces(data []byte, lists Lists) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		c := cutter{lists: lists, rootIndent: -1}
		current, size, lineNumber := piece{line: 1}, 0, 0
		for line := range bytes.Lines(data) {
			lineNumber++
			begin, possible := c.cutBefore(line)
			// A piece that began inside a list can hold nothing but items.
			if possible && (begin != moreItems && current.begin != newDocument || begin != moreKeys && size >= pieceSize) {
				current.text, data = data[:size], data[size:]
				if !yield(current) {
					return
				}
				current, size = piece{line: lineNumber, begin: begin, list: c.list}, 0
			}
			size += len(line)
		}
		current.text = data
		yield(current)
	}
}

// cutBefore reports whether a piece could begin with this line, and as what.
func (c *cutter) cutBefore(line []byte) (begin beginning, possible bool) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	text = bytes.TrimSpace(text)
	isItem := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
	switch {
	case len(text) == 0 || text[0] == '#' || line[0] == '%':
		return 0, false
	case !isItem && line[0] == '-' && documentMarker.Match(line):
		wasOpen := c.rootIndent >= 0
		*c = cutter{lists: c.lists, rootIndent: -1}
		return newDocument, wasOpen
	case c.rootIndent < 0:
		c.rootIndent, c.itemIndent = indent, -1
		c.inList = isItem && c.lists("") != nil
	}
	switch {
	case c.inList && c.itemIndent < 0 && isItem:
		c.itemIndent = indent
	case c.inList && indent == c.itemIndent && isItem:
		return moreItems, true
	case indent <= c.rootIndent:
		leftList := c.inList
		var key [][]byte
		if !isItem && text[0] != '{' { // these may come by the million, and are no keys
			key = keyOfBlock.FindSubmatch(text)
		}
		c.inList, c.itemIndent = key != nil && c.lists(string(key[1])) != nil, -1
		if c.inList {
			c.list = string(key[1])
		}
		return moreKeys, leftList && string(text) != "..."
	case c.itemIndent < 0:
		c.inList = false // the key's value is no list
	}
	return 0, false
}

// mostValues bounds the values in YAML text: each needs one of these marks, or
// shares one with its key.
func mostValues(text []byte) (marks int) {
	for _, b := range text {
		switch b {
		case ',', ':', '-', '?', '[', '{':
			marks++
		}
	}
	return marks
}

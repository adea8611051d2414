package workerfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/punctual/punctual/jobs"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 4 << 20

// Parse reads YAML or JSON, and refuses a file that a worker could not follow.
func Parse(data []byte) (File, error) {
	root, err := onlyDocument(data)
	if err != nil {
		return File{}, err
	}
	var file File
	readers := file.readers()
	readers["app"] = word(&file.App)
	readers["handlers"] = file.readHandlers
	if err := root.fields(readers); err != nil {
		return File{}, err
	}
	switch {
	case !isName(file.App):
		return File{}, root.refuse("app must be the name that jobs use for this worker, in 1 to %d bytes", jobs.MaxName)
	case len(file.Handlers) == 0:
		return File{}, root.refuse("handlers must name at least one command or HTTP call")
	}
	return file, nil
}

func onlyDocument(data []byte) (value, error) {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return value{}, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return value{node: root}, nil
		case err != nil:
			return value{}, fmt.Errorf("%w (save the file as UTF-8, indent with spaces, and put commands in quotes)", err)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return value{}, fmt.Errorf("line %d: a second document begins; a worker serves one app", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func isName(text string) bool {
	return text != "" && len(text) <= jobs.MaxName && !strings.ContainsFunc(text, unicode.IsControl)
}

func (f *File) readHandlers(v value) error {
	f.Handlers = map[string]Handler{}
	return v.entries(func(name string, entry value) error {
		if _, twice := f.Handlers[name]; twice || !isName(name) {
			return entry.refuse("a handler needs a name of its own, in 1 to %d bytes", jobs.MaxName)
		}
		var handler Handler
		err := handler.read(entry)
		f.Handlers[name] = handler
		return err
	})
}

func (c *Context) readers() map[string]reader {
	return map[string]reader{
		"user":  word(&c.User),
		"shell": word(&c.Shell),
		"dir":   word(&c.Dir),
		"env":   texts(&c.Env, checkVariable),
	}
}

func checkVariable(name, _ string) string {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return `is not the name of a variable; write "NAME: value"`
	}
	return ""
}

func (h *Handler) read(v value) error {
	if v.node.Kind != yaml.MappingNode {
		return v.refuse(`must be of the form {command: "..."} or {http: {url: "..."}}`)
	}
	readers := h.readers()
	readers["command"] = h.Command.read
	readers["stdin"] = text(&h.Stdin)
	readers["http"] = func(v value) error {
		h.HTTP = new(Call)
		return h.HTTP.read(v)
	}
	if err := v.fields(readers); err != nil {
		return err
	}
	switch {
	case h.Command.IsZero() == (h.HTTP == nil):
		return v.refuse("needs either command or http")
	case h.HTTP != nil && (h.User != "" || h.Shell != "" || h.Dir != "" || h.Stdin != "" || len(h.Env) > 0):
		return v.refuse("user, shell, dir, env and stdin go with command, not with http")
	case h.Shell != "" && h.Command.Script == "":
		return v.refuse("a command that is a list does not go to the shell: make it text, or leave out shell")
	}
	return nil
}

func (c *Command) read(v value) error {
	if v.node.Kind != yaml.SequenceNode {
		err := text(&c.Script)(v)
		if err == nil && (strings.TrimSpace(c.Script) == "" || v.node.ShortTag() == "!!null") {
			return v.refuse("is empty")
		}
		return err
	}
	c.Args = make([]string, len(v.node.Content))
	for i, node := range v.node.Content {
		if err := text(&c.Args[i])(v.child(fmt.Sprint(i), node)); err != nil {
			return err
		}
	}
	if len(c.Args) == 0 || c.Args[0] == "" {
		return v.refuse("must start with a program")
	}
	return nil
}

func (c *Call) read(v value) error {
	err := v.fields(map[string]reader{
		"url":     word(&c.URL),
		"method":  word(&c.Method),
		"headers": texts(&c.Headers, checkHeader),
	})
	if err != nil {
		return err
	}
	// The URL is not quoted, as it may hold a secret.
	if u, err := url.Parse(c.URL); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return v.refuse("url must be an address that starts with http:// or https://")
	}
	c.Method = strings.ToUpper(c.Method)
	if c.Method != "" && !httpguts.ValidHeaderFieldName(c.Method) { // the two have one syntax
		return v.refuse("method %.40q is not one such as GET or POST", c.Method)
	}
	return nil
}

func checkHeader(name, text string) string {
	if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
		return "a header is one word for its name, and one line for its value"
	}
	return ""
}

// Package workerfile reads and writes the file that says what "punctual worker" runs.
package workerfile

import (
	"cmp"
	"errors"
	"io"
	"maps"

	"go.yaml.in/yaml/v3"
)

// File names an app and its handlers. Its Context is the default of each command.
type File struct {
	App      string `yaml:"app"`
	Context  `yaml:",inline"`
	Handlers map[string]Handler `yaml:"handlers"`
}

// Handler is a command or an HTTP call.
type Handler struct {
	Command Command `yaml:"command,omitempty"`
	Stdin   Text    `yaml:"stdin,omitempty"`
	Context `yaml:",inline"`
	HTTP    *Call `yaml:"http,omitempty"`
}

// Context is where, and as whom, a command runs.
type Context struct {
	User  string            `yaml:"user,omitempty"`
	Shell string            `yaml:"shell,omitempty"`
	Dir   string            `yaml:"dir,omitempty"`
	Env   map[string]string `yaml:"env,omitempty"`
}

// Handler returns a handler, with the file's defaults for whatever it leaves out.
func (f File) Handler(name string) (Handler, bool) {
	handler, found := f.Handlers[name]
	handler.Context = handler.over(f.Context)
	return handler, found
}

func (c Context) over(defaults Context) Context {
	env := map[string]string{}
	maps.Copy(env, defaults.Env)
	maps.Copy(env, c.Env)
	return Context{
		User:  cmp.Or(c.User, defaults.User),
		Shell: cmp.Or(c.Shell, defaults.Shell),
		Dir:   cmp.Or(c.Dir, defaults.Dir),
		Env:   env,
	}
}

// Command is either a script for the shell, or a program and its arguments.
type Command struct {
	Script string
	Args   []string
}

// IsZero reports whether there is no command.
func (c Command) IsZero() bool { return c.Script == "" && len(c.Args) == 0 }

// MarshalYAML implements [yaml.Marshaler].
func (c Command) MarshalYAML() (any, error) {
	if c.Script == "" {
		return c.Args, nil
	}
	return c.Script, nil
}

// Text is written in quotes, since YAML's block style can lose leading blanks.
type Text string

// MarshalYAML implements [yaml.Marshaler].
func (t Text) MarshalYAML() (any, error) {
	return yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(t)}, nil
}

// Call is an HTTP request.
type Call struct {
	URL     string            `yaml:"url"`
	Method  string            `yaml:"method,omitempty"` // empty: POST for a run with parameters, else GET
	Headers map[string]string `yaml:"headers,omitempty"`
}

// Write writes what [Parse] reads.
func (f File) Write(w io.Writer) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(f), encoder.Close())
}

// Package workerfile reads and writes the file that says what "punctual worker" runs.
package workerfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
)

// File names an app and its handlers. Its Context holds the defaults of all its commands.
type File struct {
	App string `json:"app"`
	Context
	Handlers map[string]Handler `json:"handlers"`
}

// Handler is a command or an HTTP call.
type Handler struct {
	Command Command `json:"command,omitzero"`
	Stdin   string  `json:"stdin,omitempty"`
	// SuccessStatuses are the exit statuses that count as success. Empty means only 0.
	SuccessStatuses []int `json:"successStatuses,omitempty"`
	Context
	HTTP *Call `json:"http,omitempty"`
}

// Context is where, and as whom, a command runs.
type Context struct {
	User    string            `json:"user,omitempty"`
	Shell   string            `json:"shell,omitempty"`
	Dir     string            `json:"dir,omitempty"`
	BaseEnv BaseEnv           `json:"baseEnv,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// BaseEnv says which variables a command has before those of Env are added.
type BaseEnv string

// The empty value means WorkerEnv.
const (
	WorkerEnv BaseEnv = "worker" // the worker's own
	CronEnv   BaseEnv = "cron"   // those that cron would set, and none of the worker's
)

// Call is an HTTP request.
type Call struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"` // empty: POST for a run with parameters, else GET
	Headers map[string]string `json:"headers,omitempty"`
}

// Handler returns a handler, with the file's defaults for whatever it leaves out.
func (f File) Handler(name string) (Handler, bool) {
	handler, found := f.Handlers[name]
	env := map[string]string{}
	maps.Copy(env, f.Env)
	maps.Copy(env, handler.Env)
	handler.Context = Context{
		User:    cmp.Or(handler.User, f.User),
		Shell:   cmp.Or(handler.Shell, f.Shell),
		Dir:     cmp.Or(handler.Dir, f.Dir),
		BaseEnv: cmp.Or(handler.BaseEnv, f.BaseEnv),
		Env:     env,
	}
	return handler, found
}

// Command is either a script for the shell, or a program and its arguments.
type Command struct {
	Script string
	Args   []string
}

// UnmarshalText reads a script.
func (c *Command) UnmarshalText(script []byte) error {
	c.Script = string(script)
	return nil
}

// UnmarshalList reads a program and its arguments.
func (c *Command) UnmarshalList(args []string) error {
	if len(args) == 0 || args[0] == "" {
		return errors.New("must start with a program")
	}
	c.Args = args
	return nil
}

// MarshalJSON writes text or a list.
func (c Command) MarshalJSON() ([]byte, error) {
	if c.Args != nil {
		return json.Marshal(c.Args)
	}
	return json.Marshal(c.Script)
}

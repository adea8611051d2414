package workerfile

import (
	"fmt"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// problems collects wrong values. Wrong fields and types were refused before, in decoding.
type problems []*document.Problem

func (p *problems) addIf(wrong bool, field, text string) {
	if wrong && len(*p) < document.MaxProblems {
		*p = append(*p, &document.Problem{Field: field, Text: text})
	}
}

var nameLimit = fmt.Sprintf("in 1 to %d bytes", jobs.MaxName)

// tidy trims the blanks around names, and returns what is wrong with the file.
func (f *File) tidy() problems {
	var found problems
	f.App = strings.TrimSpace(f.App)
	found.addIf(!isName(f.App), "app", "must be the name that jobs use for this worker, "+nameLimit)
	found.addIf(len(f.Handlers) == 0, "handlers", "must name at least one command or HTTP call")
	f.Context.tidy("", &found)

	typed := f.Handlers
	f.Handlers = map[string]Handler{}
	for _, key := range slices.Sorted(maps.Keys(typed)) {
		name := strings.TrimSpace(key)
		field := "handlers." + key
		_, twice := f.Handlers[name]
		found.addIf(twice || !isName(name), field, "a handler needs a name of its own, "+nameLimit)
		handler := typed[key]
		handler.tidy(field, &found)
		f.Handlers[name] = handler
	}
	return found
}

func isName(text string) bool {
	return text != "" && len(text) <= jobs.MaxName && !strings.ContainsFunc(text, unicode.IsControl)
}

func (c *Context) tidy(prefix string, found *problems) {
	c.User = strings.TrimSpace(c.User)
	c.Shell = strings.TrimSpace(c.Shell)
	c.Dir = strings.TrimSpace(c.Dir)
	c.BaseEnv = BaseEnv(strings.ToLower(strings.TrimSpace(string(c.BaseEnv))))
	found.addIf(!slices.Contains([]BaseEnv{"", WorkerEnv, CronEnv}, c.BaseEnv), prefix+"baseEnv", "must be worker or cron")
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		field := prefix + "env." + name
		found.addIf(name == "" || strings.Contains(name, "="), field, `is not the name of a variable; write "NAME: value"`)
		found.addIf(strings.ContainsRune(name+c.Env[name], 0), field, "cannot hold a NUL character")
	}
}

func (h *Handler) tidy(field string, found *problems) {
	h.Context.tidy(field+".", found)
	isCommand := strings.TrimSpace(h.Command.Script) != "" || h.Command.Args != nil
	found.addIf(isCommand == (h.HTTP != nil), field, "needs either command or http")
	found.addIf(strings.ContainsRune(h.Command.Script+strings.Join(h.Command.Args, ""), 0), field+".command", "cannot hold a NUL character")
	found.addIf(h.Shell != "" && h.Command.Args != nil, field+".shell", "a command that is a list does not go to the shell: make it text, or leave out shell")
	found.addIf(slices.ContainsFunc(h.SuccessStatuses, isNoStatus), field+".successStatuses", "an exit status is a number from 0 to 255")
	if h.HTTP != nil {
		forCommands := h.User+h.Shell+h.Dir+h.Stdin != "" || h.BaseEnv != "" || len(h.Env) > 0 || len(h.SuccessStatuses) > 0
		found.addIf(forCommands, field, "user, shell, dir, baseEnv, env, stdin and successStatuses go with command, not with http")
		h.HTTP.tidy(field+".http.", found)
	}
}

// isNoStatus allows more on Windows, where a status has 32 bits, such as 3010 for "restart needed".
func isNoStatus(status int) bool { return status < 0 || status > 255 && runtime.GOOS != "windows" }

// tidy checks a call. Its complaints quote neither the URL nor a header's value,
// because those may hold a secret.
func (c *Call) tidy(prefix string, found *problems) {
	c.URL = strings.TrimSpace(c.URL)
	u, err := url.Parse(c.URL)
	found.addIf(err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https", prefix+"url", "must be an address that starts with http:// or https://")

	c.Method = strings.ToUpper(strings.TrimSpace(c.Method))
	// A method has the syntax of a header's name.
	found.addIf(c.Method != "" && !httpguts.ValidHeaderFieldName(c.Method), prefix+"method", "must be a word such as GET or POST")
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		valid := httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(c.Headers[name])
		found.addIf(!valid, prefix+"headers."+name, "a header is one word for its name, and one line for its value")
	}
}

package workerfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/document"
	_ "github.com/punctual/punctual/internal/seeded"
)

const sample = `x-usual: &usual {user: backup}
App: " ops "
dir: ~
env: {MODE: 007, DEBUG: no}
handlers:
  dump:
    <<: *usual
    command: |
      pg_dump shop
      echo done
    env: {MODE: full}
  list: {command: [ls, ~, null, 1.10]}
  warm: {HTTP: {URL: "https://shop.example/warm", method: post}}
`

func TestParseKeepsTextAsTyped(t *testing.T) {
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "---\n"} {
		file, err := workerfile.Parse([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, "ops", file.App)
		dump, _ := file.Handler("dump")
		assert.Equal(t, workerfile.Handler{
			Command: workerfile.Command{Script: "pg_dump shop\necho done\n"},
			Context: workerfile.Context{User: "backup", Dir: "~", Env: map[string]string{"MODE": "full", "DEBUG": "no"}},
		}, dump)
		assert.Equal(t, "007", file.Env["MODE"])
		assert.Equal(t, []string{"ls", "~", "null", "1.10"}, file.Handlers["list"].Command.Args)
		assert.Equal(t, &workerfile.Call{URL: "https://shop.example/warm", Method: "POST"}, file.Handlers["warm"].HTTP)
	}
}

func TestParseNamesTheLineAndTheField(t *testing.T) {
	const head = "app: ops\nhandlers:\n"
	for text, want := range map[string]string{
		"# nothing":                    "the file is empty",
		"handlers: {a: {command: ls}}": "app: must be the name",
		head:                           "line 2: handlers: must name at least one",
		head + "  a: ls":               "line 3: handlers.a: must be an object",
		head + "  a: {comand: ls}":     "line 3: handlers.a.comand: no such field",
		head + "  a: {command: ' '}":   "line 3: handlers.a: needs either command or http",
		head + "  a: {command: ls, successStatuses: [0, 256]}":               "line 3: handlers.a.successStatuses: an exit status is",
		head + "  a: {command: ls, baseEnv: login}":                          "handlers.a.baseEnv: must be worker or cron",
		head + "  a: {http: {url: 'http://a'}, successStatuses: [200]}":      "go with command",
		head + "  a: {command: []}":                                          "must start with a program",
		head + "  a: {command: [a], shell: b}":                               "does not go to the shell",
		head + "  a: {command: ls, env: {A=1: }}":                            `write "NAME: value"`,
		head + "  a: {http: {url: hidden}}":                                  "line 3: handlers.a.http.url: must be an address",
		head + "  a: {http: {url: 'http://a', headers: {K: \"hidden\\n\"}}}": "one line for its value",
		head + "  a: {command: ls}\n  'a ': {command: ls}":                   "line 4: handlers.a : a handler needs a name of its own",
		head + "  a: {command: ls}\n---\napp: other":                         "a second document",
	} {
		_, err := workerfile.Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hidden")
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	piece := rapid.SampledFrom([]string{" ", "\t", "\n", "\r", "#", ": ", "'", `"`, `\`, "~", "null", "é", "-", "!", "%", "a", "<<"})
	text := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		file := workerfile.File{App: "ops", Handlers: map[string]workerfile.Handler{"a": {
			Command: workerfile.Command{Script: text.Draw(t, "before") + "x" + text.Draw(t, "after")},
			Stdin:   text.Draw(t, "stdin"),
			Context: workerfile.Context{Dir: "~", Env: map[string]string{"V": text.Draw(t, "value")}},
		}}}
		data, err := document.ToYAML(file)
		require.NoError(t, err)
		read, err := workerfile.Parse(data)
		require.NoError(t, err)
		assert.Equal(t, file, read)
	})
}

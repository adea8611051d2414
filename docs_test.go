package punctual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goBlock      = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	relativeLink = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

// filesEndingIn returns the project's files with their text, by path.
func filesEndingIn(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == extension {
			var text []byte
			text, err = os.ReadFile(path)
			files[path] = string(text)
		}
		return err
	}))
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// A snippet is a whole file that compiles, or an excerpt of one that the project compiles.
func TestSnippetsInTheDocsCompile(t *testing.T) {
	var sources strings.Builder
	for _, source := range filesEndingIn(t, ".go") {
		sources.WriteString(squeeze(source) + "\n")
	}
	for page, text := range filesEndingIn(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if snippet := block[1]; strings.HasPrefix(snippet, "package ") {
				file := filepath.Join(t.TempDir(), "snippet.go")
				require.NoError(t, os.WriteFile(file, []byte(snippet), 0o600))
				output, err := exec.Command("go", "vet", file).CombinedOutput()
				assert.NoError(t, err, "%s: %s", page, output)
			} else {
				assert.True(t, strings.Contains(sources.String(), squeeze(snippet)), "%s: in no source file:\n%s", page, snippet)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for page, text := range filesEndingIn(t, ".md") {
		for _, link := range relativeLink.FindAllStringSubmatch(goBlock.ReplaceAllString(text, ""), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
			assert.NoError(t, err, page)
		}
	}
}

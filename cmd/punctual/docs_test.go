//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
)

// blocksOf returns a page's code blocks in one language.
func blocksOf(t *testing.T, page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(repositoryFile(t, "docs/"+page), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks, page)
	return blocks
}

func TestTheFilesInTheDocsAreTaken(t *testing.T) {
	m := newMachine(t)
	m.serve()
	for _, page := range []string{"commands.md", "jobs-command.md", "xxl-job.md"} {
		for _, block := range blocksOf(t, page, "yaml") {
			if strings.Contains(block, "handlers:") {
				_, err := workerfile.Parse([]byte(block))
				assert.NoError(t, err, page)
				continue
			}
			m.write("jobs.yaml", block)
			m.does("jobs", "apply", "--dry-run", "jobs.yaml")
		}
	}

	m.write("crontab", blocksOf(t, "import.md", "text")[0])
	m.does("import", "crontab", "crontab", "--out", "cron", "--app", "ops", "--zone", "Europe/Berlin")
	assert.Contains(t, m.read("cron/jobs.yaml"), blocksOf(t, "import.md", "yaml")[0])
}

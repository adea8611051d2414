package punctual_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// linkedBy lists, once each, what the template prints for a package and all that it imports.
func linkedBy(t *testing.T, pkg, template string) []string {
	output, err := exec.Command("go", "list", "-deps", "-f", template, pkg).Output()
	require.NoError(t, err)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
}

// docs/choosing.md says what each package costs.
func TestAProgramLinksOnlyWhatItImports(t *testing.T) {
	for pkg, allowed := range map[string][]string{
		"./facade":   {"clockwork", "sys"},
		"./taskpage": {"clockwork", "sys"},
		"./reload":   {"clockwork", "sys", "text"},
		"./jobs/xxl": {"flock", "golang-lru", "sys"},
	} {
		for _, module := range linkedBy(t, pkg, "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}") {
			assert.Contains(t, allowed, path.Base(strings.TrimSuffix(module, "/v2")), pkg)
		}
	}
}

func TestTheCoreLeavesOutTheHeavyPartsOfTheStandardLibrary(t *testing.T) {
	for _, dependency := range linkedBy(t, "./facade", "{{.ImportPath}}") {
		assert.NotRegexp(t, `^(database/sql|net/http|testing|time/tzdata)`, dependency)
	}
}

func TestAWorkerLinksNoDatabaseCodeAndNoScheduler(t *testing.T) {
	for _, dependency := range linkedBy(t, "./jobs/xxl", "{{.ImportPath}}") {
		assert.NotRegexp(t, `^database/sql|/punctual/(jobs|facade|internal/engine)$`, dependency)
	}
}

func TestDurableJobsLinkNoOpenTelemetry(t *testing.T) {
	for _, module := range linkedBy(t, "./jobs/center", "{{with .Module}}{{.Path}}{{end}}") {
		assert.NotContains(t, module, "opentelemetry")
	}
}

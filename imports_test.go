package punctual_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNobodyPaysForWhatTheyDoNotImport(t *testing.T) {
	const database = `^database/sql$|pgx|sqlite|goose`
	for pkg, unwanted := range map[string]string{
		"./facade":   database + `|^net/http|prometheus|opentelemetry|^testing|testify|tzdata`,
		"./jobs/xxl": database,
	} {
		output, err := exec.Command("go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		for dependency := range strings.FieldsSeq(string(output)) {
			assert.NotRegexp(t, unwanted, dependency, pkg)
		}
	}
}

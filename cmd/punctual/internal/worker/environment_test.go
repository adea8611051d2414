package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheMachinesVariablesAreReadAsPAMReadsThem(t *testing.T) {
	const text = "# a comment\nLANG=\"C.UTF-8\"\nexport A='b c'\n  B=x#y\nC=$LANG\nD = x\nE=\nF=a\\\nb\nG=\"a\"b\"c\"\nH=\"\nwords"
	assert.Equal(t, []string{"LANG=C.UTF-8", "A=b c", "B=x", "C=$LANG", "E=", "F=ab", `G=a"b"c`, "H="}, parseVariableFile(text))
}

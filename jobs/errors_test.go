package jobs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/jobs"
)

func TestErrorsOfOneNameAreOneValue(t *testing.T) {
	assert.Same(t, executor.ErrInvalid, jobs.ErrInvalid)
	assert.Same(t, executor.ErrCanceled, jobs.ErrCanceled)
	assert.Same(t, facade.ErrEnded, jobs.ErrEnded)
	assert.Same(t, facade.ErrOverlap, jobs.ErrOverlap)
	assert.Same(t, facade.ErrPaused, jobs.ErrPaused)
}

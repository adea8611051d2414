package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

func TestApplyStaysWithinTheUsersApps(t *testing.T) {
	r := newRig(t)
	job := func(name, app string) jobs.Job { return jobs.Job{Name: name, App: app, Group: "night", Handler: "h"} }
	r.put(job("kept", "billing"), job("stale", "billing"), job("theirs", "search"))
	require.NoError(t, r.PutCalendar(t.Context(), jobs.Calendar{Name: "closed", Weekdays: []string{"sun"}}))
	operator := r.signIn("olga", console.Operator, "billing")
	apply := func(query, closedOn string) reply {
		return operator.send(http.MethodPost, "/api/v1/jobs?"+query, map[string]any{
			"jobs":      []jobs.Job{job("kept", "billing")},
			"calendars": []jobs.Calendar{{Name: "closed", Weekdays: []string{closedOn}}},
		})
	}

	apply("", "mon").is(http.StatusForbidden)
	apply("prune=true", "sun").is(http.StatusBadRequest)
	apply("prune=true&app=search", "sun").is(http.StatusBadRequest)
	apply("prune=true&group=night", "sun").is(http.StatusOK).has(`{"job":"stale","action":"deleted"}`)
	assert.Equal(t, "search", r.job("theirs").App)
}

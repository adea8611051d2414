package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// An action happens once.

const latency = 250 * time.Millisecond

// recorded counts the audit trail's entries of an action.
func (r *rig) recorded(action string) int {
	return strings.Count(r.api.get("/api/v1/audit").body, `"action":"`+action+`"`)
}

func TestBrowserActsOnceOnADoubleClick(t *testing.T) {
	onBothStores(t, console.Admin, actsOnceOnADoubleClick)
}

func actsOnceOnADoubleClick(t *testing.T, b *browser) {
	b.network.latency.Store(int64(latency))
	const soon = latency / 3

	b.open("/new-job")
	b.fill("name", "export", "app", "billing", "handler", "step", "triggers[0].when", "0 0 1 1 *")
	b.doubleClick("#save", soon)
	b.sees("main", "Saved export.")

	b.doubleClick("#toggle", 3*latency) // the second click finds Resume there
	b.sees("main", "Paused export.")
	b.doubleClick(`[formaction$="/run"].primary`, soon)
	b.sees("h1 + .badge", "Running")
	b.follow("Cancel run")
	b.sees("h1 + .badge", "Canceled")
	b.doubleClick("#rerun", 3*latency) // the second click is on the new run's page
	b.sees("h1 + .badge", "Running")

	b.open("/account")
	b.fill("current", password, "password", password+"!", "again", password+"!")
	b.doubleClick("main button.primary", soon)
	b.sees("main", "Changed your password")

	assert.Equal(t, 1, b.job("export").Running+b.job("export").Queued)
	for action, times := range map[string]int{"created job": 1, "paused job": 1, "resumed job": 0, "canceled run": 1, "changed password": 1} {
		assert.Equal(t, times, b.recorded(action), action)
	}
	assert.Len(t, decoded[jobs.RunPage](b.api.get("/api/v1/runs")).Runs, 2)
}

func TestBrowserRepeatsNothingAfterALostAnswerOrAReload(t *testing.T) {
	onBothStores(t, console.Admin, func(t *testing.T, b *browser) {
		b.put(jobs.Job{Name: "report", Handler: "local", Triggers: []jobs.Trigger{jobs.Cron("0 2 1 1 *")}})
		b.open("/jobs/report")
		b.loseAnswer("Run now")
		b.sees("#undone", "it will not be done twice")
		b.follow("Run now")
		b.sees("main", "Run of report", "This was done when you first sent it")
		assert.Equal(t, 1, b.recorded("ran job"))

		b.open("/jobs/report/backfill")
		b.fill("from", "2020-01-01", "to", "2022-01-01")
		b.loseAnswer("Queue the runs")
		b.load(http.StatusOK, chromedp.Reload())
		b.seesDraft()
		b.follow("Queue the runs")
		b.sees("main", "Queued 3 runs.")
		assert.Len(t, b.runsOf("report"), 4)

		// Once it has been answered, asking for the same again is a new action.
		b.follow("Run now")
		assert.Equal(t, 2, b.recorded("ran job"))

		b.open("/apps/billing")
		b.follow("Give it its own token")
		b.sees("main", "Copy the new token now")
		b.load(http.StatusOK, chromedp.Reload())
		assert.Equal(t, 1, b.recorded("rotated token"))
	})
}

func TestBrowserDoesWhatIsAskedForAfterALostAnswer(t *testing.T) {
	onBothStores(t, console.Operator, func(t *testing.T, b *browser) {
		b.put(jobs.Job{Name: "report", Handler: "local", Params: "old"})
		b.open("/jobs/report/edit")
		for _, params := range []string{"new", "new", "old", "new"} {
			b.fill("params", params)
			b.loseAnswer("Save changes")
			assert.Equal(t, params, b.job("report").Params)
		}
		b.fill("params", "old")
		b.follow("Save changes")
		assert.Equal(t, "old", b.job("report").Params)
		assert.Equal(t, 4, b.recorded("updated job"))

		evaluate[chromedp.Void](b, "void (refresh = () => {})") // the page must go on offering Pause
		b.loseAnswer("Pause")
		require.NoError(t, b.Resume(t.Context(), "report"))
		b.follow("Pause")
		assert.True(t, b.job("report").Paused)
	})
}

var onceValue = regexp.MustCompile(`name="_once" value="(\w+)"`)

// sendTogether sends one form from each client at the same moment.
func sendTogether(clients []*client, path string, pairs ...string) []reply {
	replies := make([]reply, len(clients))
	var sent sync.WaitGroup
	for i, c := range clients {
		sent.Go(func() { replies[i] = c.post(path, pairs...) })
	}
	sent.Wait()
	return replies
}

func TestWithoutScriptsARepeatedFormGetsTheFirstAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("root", console.Admin)
	once := onceValue.FindStringSubmatch(c.get("/new-user").body)[1]

	user := []string{"_once", once, "name", "vera", "role", "viewer", "password", password}
	c.post("/new-user", user...).is(http.StatusBadRequest).has("Type it again")
	c.post("/new-user", user...).is(http.StatusBadRequest) // a refusal is no action
	for _, reply := range sendTogether([]*client{c, c, c}, "/new-user", append(user, "allApps", "true")...) {
		assert.Contains(t, reply.is(http.StatusSeeOther).header.Get("Set-Cookie"), "Created+vera")
	}
	assert.Equal(t, 2, r.recorded("created user"))

	c.post("/new-app", "name", "billing").is(http.StatusSeeOther)
	c.post("/apps/billing/token", "_once", once).is(http.StatusOK).has("Copy the new token now")
	c.post("/apps/billing/token", "_once", once).is(http.StatusSeeOther)
	c.get("/apps/billing").has("shown only once")
	require.Equal(t, 1, r.recorded("rotated token"))
}

package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// A selection is what the page says that it is.

func (r *rig) putMany(count int) {
	list := make([]jobs.Job, count)
	for i := range list {
		list[i] = jobs.Job{Name: fmt.Sprint("mail-", 100+i), Handler: "local"}
	}
	r.put(list...)
}

func (r *rig) pausedJobs() (names []string) {
	page, err := r.List(r.t.Context(), jobs.JobQuery{Paused: new(true), Limit: jobs.MaxPage})
	require.NoError(r.t, err)
	for _, job := range page.Jobs {
		names = append(names, job.Name)
	}
	return names
}

func TestBrowserPausesAllThatItCountsAndUndoesExactlyThat(t *testing.T) {
	onBothStores(t, console.Operator, func(t *testing.T, b *browser) {
		b.putMany(60)
		require.NoError(t, b.Pause(t.Context(), "mail-105"))
		b.open("/jobs")
		b.tick("#beyond input")
		b.sees("#selected", "60 selected")
		b.put(jobs.Job{Name: "a new one", Handler: "local"})
		b.refresh()
		b.sees("#selected", "61 selected")
		b.follow("Pause selected")
		b.sees("main", "Paused 60 jobs.", "You paused 60 jobs")
		assert.Len(t, b.pausedJobs(), 61)
		b.screenshot("undo")

		for _, change := range []string{"resume", "pause"} { // on purpose, by a colleague
			b.api.send(http.MethodPost, "/api/v1/jobs/mail-159/"+change, "").is(http.StatusNoContent)
		}
		b.open("/jobs?status=paused")
		b.follow("Undo this pause")
		b.sees("main", "Resumed 59 jobs.")
		assert.Equal(t, []string{"mail-105", "mail-159"}, b.pausedJobs())
		assert.Zero(t, evaluate[int](b, `document.querySelectorAll(".undo").length`))
	})
}

func TestBrowserKeepsTicksOverPaging(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.putMany(53)
	b.open("/jobs")
	b.tick("[value=mail-100]", "[value=mail-101]")
	b.follow("Next page")
	b.sees("#selected", "2 selected, 2 not on this page")
	b.tick("#select-page")
	b.sees("#selected", "5 selected, 2 not on this page")
	b.screenshot("selection-paged")
	b.follow("Delete selected")
	assert.Equal(t, "Delete 5 jobs? This cannot be undone.", evaluate[string](b, "asked"))
	b.sees("main", "Deleted 5 jobs.", "48 jobs", "mail-102", "Select all on this page")

	b.tick("[value=mail-102]")
	b.fill("search", "mail-10")
	b.sees("#count", "8 jobs")
	b.load(http.StatusOK, chromedp.Reload())
	b.sees("#selected", "Select all on this page")
}

func TestASelectionOfAllIsRefusedIfItsCountHasChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.putMany(3)
	r.signIn("olga", console.Operator).post("/selection/pause", "all", "2").is(http.StatusConflict).has("now has 3 jobs and not 2")
	assert.Empty(t, r.pausedJobs())
}

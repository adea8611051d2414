package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/taskpage"
)

// The task page is no part of the console. It is tested here, where a browser is running anyway.
func TestBrowserOnTheTaskPageKeepsItsPlaceAndTakesNoSecondClick(t *testing.T) {
	t.Parallel()
	schedule := facade.New(facade.WithLogger(quiet))
	t.Cleanup(schedule.Stop)
	for i := range 60 {
		_, err := schedule.AddEvery(time.Hour+time.Duration(i)*time.Minute, facade.Func(func() {}), facade.Name(fmt.Sprint("task-", i)))
		require.NoError(t, err)
	}
	server := httptest.NewServer(taskpage.New(schedule, taskpage.WithActions()))
	t.Cleanup(server.Close)
	b := newBrowser(&rig{t: t, url: server.URL})
	b.open("/")

	b.load(http.StatusOK, chromedp.Click(chromedp.CSS(`[aria-label="Pause task-40"]`)))
	b.sees("#acted", "task-40", "Paused.")
	assert.Equal(t, 40, evaluate[int](b, `document.getElementById("acted").sectionRowIndex`))
	b.until("scrollY > 500")
	b.screenshot("taskpage")

	// However slow this machine is, hold the page in the moment just after it came.
	evaluate[chromedp.Void](b, `for (const button of document.querySelectorAll("table button")) {
		button.style.animation = "none";
		button.getAnimations();
		button.style.animation = "";
	}
	document.getAnimations().forEach((animation) => animation.pause())`)
	assert.Equal(t, []string{"none"}, evaluate[[]string](b, `[...new Set([...document.querySelectorAll("table button")].map((e) => getComputedStyle(e).pointerEvents))]`))
	b.doubleClick(`[aria-label="Resume task-40"]`, 0)
	paused, _ := schedule.Find(facade.Query{Paused: true})
	assert.Len(t, paused, 1)
}

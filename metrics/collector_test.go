package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/metrics"
)

// scrape returns each value, or a histogram's sum, by name and label values.
func scrape(t *testing.T, c *metrics.Collector) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(c))
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			key := strings.TrimPrefix(family.GetName(), "punctual_")
			for _, label := range m.GetLabel() {
				key += " " + label.GetValue()
			}
			values[key] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum()
		}
	}
	return values
}

func finished(name string) facade.Event {
	return facade.Event{Run: facade.Run{Task: name, Named: true}, Kind: facade.Finished, Count: 1, Time: time.Unix(1, 0)}
}

func TestEvents(t *testing.T) {
	c := metrics.NewCollector()
	run := facade.Run{Task: "report", Named: true}
	for _, event := range []facade.Event{
		{Run: run, Kind: facade.Started, Count: 1, Lateness: 2 * time.Second},
		{Run: run, Kind: facade.Finished, Count: 1, Lateness: 2 * time.Second, Duration: 3 * time.Second, Time: time.Unix(1000, 5e8)},
		{Run: run, Kind: facade.Started, Count: 1, Lateness: time.Second},
		{Run: run, Kind: facade.Failed, Count: 1, Duration: 4 * time.Second, Time: time.Unix(2000, 0), Err: errors.New("no")},
		{Run: run, Kind: facade.Missed, Count: 7},
	} {
		c.Listen(event)
	}
	assert.Equal(t, map[string]float64{
		"runs_total succeeded report": 1, "runs_total failed report": 1, "runs_total missed report": 7, "runs_total skipped report": 0,
		"run_lateness_seconds report": 3, "run_duration_seconds report": 7, "last_success_timestamp_seconds report": 1000.5,
	}, scrape(t, c))

	problems, err := testutil.CollectAndLint(c)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestSourcesAreSummed(t *testing.T) {
	c := metrics.NewCollector()
	for range 2 {
		e := executor.New()
		defer e.Stop()
		_, err := e.Schedule(time.Hour, func(context.Context) error { return nil })
		require.NoError(t, err)
		c.Watch(e)
	}
	values := scrape(t, c)
	assert.InDelta(t, 2, values["pending_tasks"], 0)
	assert.Contains(t, values, "workers")
	assert.Contains(t, values, "running_tasks")
}

func TestSeriesAreBounded(t *testing.T) {
	c := metrics.NewCollector()
	const writers, each = 4, 25_000
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				event := finished(fmt.Sprint(w, "-", i))
				c.Listen(event)
				event.Named = false
				c.Listen(event)
			}
		})
	}
	scrape(t, c)
	wg.Wait()

	values := scrape(t, c)
	assert.Len(t, values, 7*(20+2)+3*(500-20))
	assert.InDelta(t, writers*each-500, values["runs_total succeeded (other)"], 0)
	assert.InDelta(t, writers*each, values["runs_total succeeded (unnamed)"], 0)
}

func TestTheDefaultScrapeOfManyJobsIsSmall(t *testing.T) {
	c := metrics.NewCollector()
	for i := range 20_000 {
		event := finished(fmt.Sprint("job-", i))
		event.Duration = time.Second
		c.Listen(event)
	}
	c.Listen(facade.Event{Run: facade.Run{Task: "job-499", Named: true}, Kind: facade.Missed, Count: 2})

	registry := prometheus.NewRegistry()
	registry.MustRegister(c)
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	assert.Less(t, strings.Count(page.Body.String(), "\n"), 2300)
	assert.Subset(t, scrape(t, c), map[string]float64{
		"run_duration_seconds job-19": 1, "run_duration_seconds (other)": 20_000 - 20,
		"runs_total succeeded job-499": 1, "runs_total failed job-499": 0, "runs_total missed job-499": 2,
		"last_success_timestamp_seconds job-499": 1, "runs_total succeeded (other)": 20_000 - 500,
	})

	c.Forget("job-499")
	c.Listen(finished("counted"))
	c.Forget("job-0")
	c.Listen(finished("detailed"))
	values := scrape(t, c)
	assert.Contains(t, values, "runs_total succeeded counted")
	assert.NotContains(t, values, "run_duration_seconds counted")
	assert.Contains(t, values, "run_duration_seconds detailed")
	assert.InDelta(t, 20_000-20, values["run_duration_seconds (other)"], 0)
}

func TestWithMaxTasksGivesEachNameItsHistograms(t *testing.T) {
	c := metrics.NewCollector(metrics.WithMaxTasks(100))
	for i := range 100 {
		c.Listen(finished(fmt.Sprint(i)))
	}
	assert.Len(t, scrape(t, c), 7*100)
}

func TestLabelsAndForget(t *testing.T) {
	c := metrics.NewCollector(metrics.WithMaxTasks(2), metrics.WithTaskLabel(func(name string) string {
		family, _, _ := strings.Cut(name, "-")
		return family
	}))
	for _, name := range []string{"session-1", "session-2", "old", "late"} {
		c.Listen(finished(name))
	}
	c.Forget("old")
	c.Listen(finished("not\xffUTF8"))

	values := scrape(t, c)
	assert.InDelta(t, 2, values["runs_total succeeded session"], 0)
	assert.InDelta(t, 1, values["runs_total succeeded (other)"], 0)
	assert.InDelta(t, 1, values["runs_total succeeded not\ufffdUTF8"], 0)
	assert.Len(t, values, 7*3)

	c.ForgetFunc(func(label string) bool { return label != "session" })
	values = scrape(t, c)
	assert.InDelta(t, 2, values["runs_total succeeded session"], 0)
	assert.Len(t, values, 7*2, "session and (other)")
}

package taskpage_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/taskpage"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

type fixture struct {
	http.Handler
	t        *testing.T
	clock    *fakeclock.Clock
	schedule *facade.Schedule
}

func setup(t *testing.T, opts ...taskpage.Option) *fixture {
	clock := fakeclock.New(time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithLogger(slog.New(slog.DiscardHandler)))
	t.Cleanup(s.Stop)
	return &fixture{taskpage.New(s, opts...), t, clock, s}
}

func (f *fixture) add(name string, period time.Duration, outcome error) *facade.Handle {
	h, err := f.schedule.AddEvery(period, func(context.Context) error { return outcome }, facade.Name(name))
	require.NoError(f.t, err)
	return h
}

func (f *fixture) send(method, query, form string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "/any/path?"+query, strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	f.ServeHTTP(w, r)
	return w
}

func (f *fixture) names(query string) (names []string, total int) {
	var answer struct {
		Total int
		Tasks []struct{ Name string }
	}
	require.NoError(f.t, json.NewDecoder(f.send("GET", query, "", "Accept", "application/json").Body).Decode(&answer))
	for _, task := range answer.Tasks {
		names = append(names, task.Name)
	}
	return names, answer.Total
}

func TestThePageShowsATaskAsText(t *testing.T) {
	f := setup(t)
	f.add("<b>mail</b>", time.Hour, errors.New("<i>no route</i>"))
	f.clock.Advance(2 * time.Hour)
	page := f.send("GET", "", "").Body.String()
	for _, text := range []string{"&lt;b&gt;mail", "&lt;i&gt;no route", "every 1h", "2027-01-01 12:00:00 UTC", "2027-01-01 11:00:00 UTC", "1 to 1 of 1"} {
		assert.Contains(t, page, text)
	}
	assert.NotContains(t, page, `method="post"`)
}

func TestSearchFiltersAndPages(t *testing.T) {
	f := setup(t)
	for i := range 250 {
		f.add(fmt.Sprint("room-", i), time.Hour+time.Duration(i)*time.Second, nil)
	}
	f.add("mail", time.Minute, errors.New("no route"))
	f.add("report", time.Minute, nil).Pause()
	f.clock.Advance(time.Minute)

	for query, want := range map[string][]string{
		"limit=2":                  {"mail", "room-0"},
		"search=+ROOM-24&offset=9": {"room-248", "room-249"},
		"show=failing":             {"mail"},
		"show=paused":              {"report"},
		"offset=5000":              nil,
	} {
		names, _ := f.names(query)
		assert.Equal(t, want, names, query)
	}
	names, total := f.names("")
	assert.Equal(t, []int{100, 252}, []int{len(names), total})
	page := f.send("GET", "search=room&offset=100", "").Body.String()
	assert.Contains(t, page, `"?offset=0&amp;search=room">Sooner`)
	assert.Contains(t, page, `"?offset=200&amp;search=room">Later`)

	for _, query := range []string{"limit=1001", "offset=-1", "offset=x", "show=late"} {
		assert.Equal(t, http.StatusBadRequest, f.send("GET", query, "").Code, query)
	}
}

func TestActions(t *testing.T) {
	f := setup(t, taskpage.WithActions())
	h := f.add("mail", time.Hour, nil)
	_, err := f.schedule.AddDelay(time.Hour, facade.Func(func() {}))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(f.send("GET", "", "").Body.String(), `method="post"`), "only for the named task")

	answer := f.send("POST", "search=ma", "task=mail&action=pause", "Sec-Fetch-Site", "same-origin")
	assert.Equal(t, "?done=pause&row=&search=ma&task=mail#acted", answer.Header().Get("Location"))
	assert.True(t, h.Info().Paused)
	assert.Equal(t, http.StatusNoContent, f.send("POST", "format=json", "task=mail&action=resume").Code)
	assert.False(t, h.Info().Paused)
	f.send("POST", "", "task=mail&action=run")
	f.clock.Advance(0)
	assert.Equal(t, 1, h.Info().Runs)

	assert.Equal(t, http.StatusNotFound, f.send("POST", "", "task=post&action=run").Code)
	assert.Equal(t, http.StatusBadRequest, f.send("POST", "", "task=mail&action=cancel").Code)
}

func TestTheSameRunNowRunsOnce(t *testing.T) {
	f := setup(t, taskpage.WithActions())
	h := f.add("mail", time.Hour, nil)
	for _, page := range []string{"first", "first", "second"} {
		f.send("POST", "", "task=mail&action=run&page="+page)
		f.clock.Advance(0)
	}
	assert.Equal(t, 2, h.Info().Runs)
}

func TestResumeUnderAPausedScheduleSaysWhyNothingStarts(t *testing.T) {
	f := setup(t, taskpage.WithActions())
	f.add("mail", time.Hour, nil)
	f.schedule.Pause()
	back, err := url.Parse(f.send("POST", "", "task=mail&action=resume").Header().Get("Location"))
	require.NoError(t, err)
	assert.Contains(t, f.send("GET", back.RawQuery, "").Body.String(), "has paused the whole schedule")
}

func TestNothingChangesUnlessItIsMeantTo(t *testing.T) {
	const pause = "task=mail&action=pause"
	readOnly, open := setup(t), setup(t, taskpage.WithActions())
	tasks := []*facade.Handle{readOnly.add("mail", time.Hour, nil), open.add("mail", time.Hour, nil)}

	assert.Equal(t, http.StatusMethodNotAllowed, readOnly.send("POST", "", pause).Code)
	assert.Equal(t, http.StatusOK, open.send("GET", pause, "").Code)
	assert.Equal(t, http.StatusForbidden, open.send("POST", "", pause, "Sec-Fetch-Site", "cross-site").Code)
	assert.Equal(t, http.StatusForbidden, open.send("POST", "", pause, "Origin", "https://other.example").Code)
	for _, h := range tasks {
		assert.False(t, h.Info().Paused)
	}
}

package taskpage_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/taskpage"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func Example() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock))
	defer s.Stop()
	s.AddEvery(time.Hour, facade.Func(func() {}), facade.Name("invoices"))

	mux := http.NewServeMux()
	mux.Handle("/debug/tasks", taskpage.New(s))

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/debug/tasks?format=json", nil))
	fmt.Print(answer.Body)
	// Output:
	// {"total":1,"tasks":[{"name":"invoices","schedule":"every 1h0m0s","next":"2027-01-01T10:00:00Z","paused":false,"running":0,"runs":0,"failures":0,"misses":0,"skips":0}]}
}

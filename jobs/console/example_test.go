package console_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/sqlstore"
)

func exampleScheduler() (_ *jobs.Scheduler, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	store, err := sqlstore.Open(context.Background(), filepath.Join(dir, "jobs.db"))
	if err != nil {
		log.Fatal(err)
	}
	return jobs.NewScheduler(store), func() { _, _ = store.Close(), os.RemoveAll(dir) }
}

func Example() {
	ctx, mux := context.Background(), http.NewServeMux()
	scheduler, remove := exampleScheduler()
	defer remove()

	pages := console.New(scheduler, console.WithPrefix("/ops"))
	mux.Handle("/ops/", pages)

	password, err := pages.EnsureAdmin(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if password != "" { // only on the first start
		fmt.Fprintln(os.Stderr, "Sign in as admin with the password", password)
	}

	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/ops/", nil))
	fmt.Println(response.Code, response.Header().Get("Location"))
	// Output: 303 /ops/login
}

func ExampleWithAuthenticator() {
	scheduler, remove := exampleScheduler()
	defer remove()
	signedIn := func(*http.Request) (name string, ok bool) { return "on-call", true } // the program's own

	pages := console.New(scheduler, console.WithAuthenticator(func(r *http.Request) (console.User, bool) {
		name, ok := signedIn(r)
		return console.User{Name: name, Role: console.Operator, AllApps: true}, ok
	}))

	response := httptest.NewRecorder()
	pages.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/v1/jobs", nil))
	fmt.Print(response.Body)
	// Output: {"jobs":[]}
}

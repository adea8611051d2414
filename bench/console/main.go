// Command console times every page of the web console over loopback, with
// 100,000 jobs, over 1M runs, 1M waiting requests and 200,000 audit entries in the
// store, and prints a Markdown table.
//
//	go run ./console
//
// It needs Debian's postgresql, unless it is given -only sqlite.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/bench/internal/cpuprofile"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/sqlstore"
)

var (
	only    = flag.String("only", "sqlite,postgresql", "the databases to use")
	stored  = flag.Int("jobs", 100_000, "stored jobs; for each there are ten runs, ten requests and two audit entries")
	chosen  = flag.String("pages", "", "a regular expression for the pages to time")
	profile = flag.String("cpuprofile", "", "a file to write a CPU profile of the last database's requests to")
	ctx     = context.Background()
)

const repeats = 9

func main() {
	flag.Parse()
	wanted, err := regexp.Compile(*chosen)
	if err != nil {
		log.Fatal(err)
	}
	pages = slices.DeleteFunc(pages, func(p page) bool { return !wanted.MatchString(p.name) })
	rows := [][]string{{fmt.Sprintf("page, at %d jobs: median (worst) of %d", *stored, repeats)}, {"---"}}
	for _, page := range pages {
		rows = append(rows, []string{page.name})
	}
	for _, database := range []struct {
		name    string
		measure func() ([]string, error)
	}{{"SQLite", onSQLite}, {"PostgreSQL", onPostgreSQL}} {
		if !strings.Contains(*only, strings.ToLower(database.name)) {
			continue
		}
		column, err := database.measure()
		if err != nil {
			log.Fatal(err)
		}
		for i, cell := range append([]string{database.name, "--:"}, column...) {
			rows[i] = append(rows[i], cell)
		}
	}
	for _, row := range rows {
		fmt.Println("| " + strings.Join(row, " | ") + " |")
	}
}

func onSQLite() ([]string, error) {
	dir, err := os.MkdirTemp("", "console")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return measure("sqlite", filepath.Join(dir, "jobs.db"))
}

func onPostgreSQL() ([]string, error) {
	server, err := pgtest.New()
	if err != nil {
		return nil, err
	}
	defer server.Close()
	target, err := server.NewDatabase()
	if err != nil {
		return nil, err
	}
	return measure("pgx", target)
}

func measure(driver, target string) (column []string, err error) {
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	scheduler := jobs.NewScheduler(store)
	if err := seed(scheduler, driver, target); err != nil {
		return nil, err
	}
	remote, err := center.New(ctx, scheduler)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- remote.Run(running) }()
	defer func() { stop(); err = errors.Join(err, <-stopped) }()

	handler := console.New(scheduler, console.WithCenter(remote))
	server := httptest.NewServer(handler)
	defer server.Close()
	clients, err := signIn(handler, server.URL)
	if err != nil {
		return nil, err
	}
	stopProfile, err := cpuprofile.Start(*profile)
	if err != nil {
		return nil, err
	}
	defer stopProfile()

	for _, page := range pages {
		times := make([]float64, repeats)
		for i := range times {
			began := time.Now()
			if err := drain(clients[page.operator].Get(server.URL + page.path)); err != nil {
				return nil, err
			}
			times[i] = time.Since(began).Seconds() * 1000
		}
		slices.Sort(times)
		column = append(column, fmt.Sprintf("%.1f ms (%.0f)", times[repeats/2], times[repeats-1]))
	}
	return column, nil
}

// signIn returns clients with sessions, by whether each is the operator's.
func signIn(handler *console.Console, base string) (map[bool]*http.Client, error) {
	password, err := handler.EnsureAdmin(ctx)
	if err != nil {
		return nil, err
	}
	newClient := func() *http.Client {
		jar, _ := cookiejar.New(nil)
		return &http.Client{Jar: jar}
	}
	admin, operator := newClient(), newClient()
	user := url.Values{"name": {"operator"}, "password": {password}, "role": {"operator"}, "apps": {"app-3", "app-7", "app-19"}}
	return map[bool]*http.Client{false: admin, true: operator}, errors.Join(
		drain(admin.PostForm(base+"/login", url.Values{"name": {"admin"}, "password": {password}})),
		drain(admin.PostForm(base+"/new-user", user)),
		drain(operator.PostForm(base+"/login", user)),
	)
}

// drain reads a whole page, and refuses an error or the login in its place.
func drain(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Request.URL.Path == "/login" {
		return fmt.Errorf("%s: %s", response.Request.URL, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

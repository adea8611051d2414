// Configreload prints a message on a schedule. Both come from a YAML file, and
// change when it does. From the top of the repository:
//
//	go run ./examples/configreload
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/reload"
)

func main() {
	path := flag.String("config", "examples/configreload/config.yaml", "the file to watch")
	limit := flag.Duration("for", time.Minute, "how long to run, unless interrupted")
	flag.Parse()
	if err := run(*path, *limit); err != nil {
		log.Fatal(err)
	}
}

func run(path string, limit time.Duration) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s, err := start(clockwork.NewRealClock(), path, os.Stdout)
	if err != nil {
		return err
	}
	select {
	case <-interrupted.Done():
	case <-time.After(limit):
	}
	return s.Shutdown(context.Background())
}

func start(clock clockwork.Clock, path string, out io.Writer) (*facade.Schedule, error) {
	s := facade.New(facade.WithClock(clock))
	watcher, err := reload.Watch(s, path, time.Second, func(data []byte) (config, error) {
		return decode(data, clock.Now())
	})
	if err != nil {
		s.Stop()
		return nil, err
	}

	greet := func(context.Context) error {
		_, err := fmt.Fprintln(out, clock.Now().Format(time.TimeOnly), watcher.Get().message)
		return err
	}
	apply := func(c config) {
		// The name makes this replace the task. If only the message has
		// changed, the task keeps its next time.
		if _, err := s.Add(c.schedule, greet, facade.Name("greet")); err != nil {
			log.Print(err)
			return
		}
		_, _ = fmt.Fprintf(out, "config: say \"%s\" %s\n", c.message, c.schedule.Describe())
	}
	watcher.OnChange(apply)
	apply(watcher.Get())
	return s, nil
}

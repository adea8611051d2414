// Configreload runs the tasks that a YAML file lists, and follows the file as
// it changes. From the top of the repository:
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
	say := func(message string) facade.Task {
		return func(context.Context) error {
			_, err := fmt.Fprintln(out, clock.Now().Format(time.TimeOnly), message)
			return err
		}
	}
	_, err := reload.Watch(s, path, time.Second, func(data []byte) ([]facade.Spec, error) {
		specs, err := decode(data, say)
		if err != nil {
			return nil, err
		}
		return specs, s.Sync("config", specs...)
	})
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

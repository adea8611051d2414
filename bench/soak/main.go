// Command soak keeps each layer busy with panics, cancels and restarts, and prints
// what it holds over time as Markdown tables. Each layer has its own process. It
// fails past the memory cap, or if a layer leaves goroutines or descriptors behind.
//
//	go run ./soak                                  # every layer, in under two minutes
//	go run ./soak -layer center -for 10m -postgres # one, for longer
//
// The default shows a quick leak. Caches and PostgreSQL take minutes to level off.
//
// It reads /proc, so it needs Linux. -postgres needs Debian's postgresql.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

var (
	only     = flag.String("layer", "", "facade, jobs or center; the default is each in turn")
	duration = flag.Duration("for", 32*time.Second, "how long each layer runs")
	capMiB   = flag.Int64("cap", 512, "the most resident memory that a layer may have, in MiB")
	postgres = flag.Bool("postgres", false, "use a throw-away PostgreSQL in place of SQLite")
)

// A layer's load runs until its context ends, and then stops all that it started.
type layer struct {
	name, about string
	load        func(context.Context, *storage) error
}

var layers = []layer{
	{"facade", fmt.Sprintf("%d tasks, each every %v", taskCount, taskPeriod), soakFacade},
	{"jobs", fmt.Sprintf("%d jobs, each every %v, and requests of tenants, on two nodes", jobCount, jobPeriod), soakJobs},
	{"center", fmt.Sprintf("%d jobs, each every %v, and requests of tenants, on two centers and two workers", jobCount, jobPeriod), soakCenter},
}

func main() {
	flag.Parse()
	if err := soak(); err != nil {
		log.Fatal(err)
	}
}

func soak() error {
	for _, l := range layers {
		switch *only {
		case l.name:
			return watch(l)
		case "":
			child := exec.Command(os.Args[0], append(os.Args[1:], "-layer", l.name)...)
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			if err := child.Run(); err != nil {
				return fmt.Errorf("%s: %w", l.name, err)
			}
		}
	}
	if *only != "" {
		return fmt.Errorf("there is no layer %q", *only)
	}
	return nil
}

// quiet is the logger of every part: the failures are on purpose.
var quiet = slog.New(slog.DiscardHandler)

// runs counts the calls of work.
var runs atomic.Int64

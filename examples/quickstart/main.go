// Quickstart runs a few tasks on the real clock. One panics, and the rest go on.
// It stops by itself after four seconds, or on Ctrl-C.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	logger := log.New(out, "", log.Ltime|log.Lmicroseconds)
	say := func(text string) facade.Task { return facade.Func(func() { logger.Print(text) }) }

	s := facade.New(facade.WithErrorHandler(func(f errorhandling.Failure) {
		logger.Printf("%s failed, and the rest go on: %v", f.Task, f.Err)
	}))
	_, err1 := s.AddEverySecond(1, say("tick"), facade.Name("ticker"))
	_, err2 := s.AddDelay(1500*time.Millisecond, say("once, after a delay"), facade.Name("reminder"))
	_, err3 := s.AddEverySecond(2, facade.Func(func() { panic("a bug") }), facade.Name("buggy"))
	_, err4 := s.AddEveryHour(say("top of the hour"), facade.Name("settlement"))
	_, err5 := s.AddCron("0 9 * * MON-FRI", say("good morning"), facade.Name("report"))
	_, err6 := s.AddDelay(4200*time.Millisecond, facade.Func(s.Stop), facade.Name("stop"))
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return err
	}
	for _, task := range s.Tasks() {
		logger.Printf("%-11s %-16s next %s", task.Name, task.Schedule, task.Next.Format(time.DateTime))
	}

	select {
	case <-s.Done():
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	defer logger.Print("stopped")
	return s.Shutdown(grace)
}

package facade_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func Example() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 22, 30, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
	defer s.Shutdown(context.Background())
	say := func(what string) facade.Task {
		return facade.Func(func() { fmt.Println(clock.Now().Format(time.TimeOnly), what) })
	}

	s.AddEveryHour(say("settle"))
	s.AddFixedHour(0, say("reset"))
	s.AddDelaySeconds(90, say("remind"))
	s.AddCron("15 23 * * FRI", say("back up"))

	clock.Advance(2 * time.Hour)
	// Output:
	// 22:31:30 remind
	// 23:00:01 settle
	// 23:15:00 back up
	// 00:00:01 settle
	// 00:00:02 reset
}

func ExampleRetry() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithErrorHandler(func(f errorhandling.Failure) {
		fmt.Println(f.Task, f.Attempt, f.Err)
	}))
	defer s.Stop()
	upload := func(context.Context) error { return errors.New("no route") }

	s.AddEvery(time.Hour, upload,
		facade.Name("upload"), facade.Timeout(time.Minute), facade.Retry(3, time.Second), facade.SkipOverlap())

	clock.Advance(90 * time.Minute)
	// Output:
	// upload 1 no route
	// upload 2 no route
	// upload 3 no route
}

func ExampleSchedule_Tagged() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock))
	defer s.Stop()
	s.AddEveryMinute(1, facade.Func(func() {}), facade.Name("invoices"), facade.Tags("billing"))
	s.AddEveryMinute(1, facade.Func(func() {}), facade.Name("health"))

	s.Tagged("billing").Pause()
	if h, ok := s.Lookup("health"); ok {
		h.RescheduleEvery(10 * time.Second)
	}

	clock.Advance(time.Minute)
	for _, task := range s.Tasks() {
		fmt.Println(task.Name, task.Schedule, task.Paused, task.Runs)
	}
	// Output:
	// health every 10s false 6
	// invoices every 1m0s true 0
}

func ExampleWithLocker() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	locker := plainLocker{} // any gocron.Locker
	runs := 0
	for range 3 {
		replica := facade.New(facade.WithClock(clock), facade.WithLocker(locker))
		defer replica.Stop()
		replica.AddEvery(time.Hour, facade.Func(func() { runs++ }), facade.Name("invoices"))
	}
	clock.Advance(24 * time.Hour)
	fmt.Println(runs)
	// Output: 24
}

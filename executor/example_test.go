package executor_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func Example() {
	ctx := context.Background()
	e := executor.New()
	defer e.Shutdown(ctx)

	timeout, _ := e.Schedule(time.Minute, func(context.Context) error { return errors.New("no answer") })
	answer, _ := executor.Call(e, time.Millisecond, func(context.Context) (int, error) { return 42, nil })

	fmt.Println(answer.Get(ctx))
	fmt.Println(timeout.Cancel(), timeout.Wait(ctx))
	// Output:
	// 42 <nil>
	// true task canceled
}

func ExampleScheduledExecutor_ScheduleRule() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 9, 30, 0, 0, time.UTC))
	e := executor.New(executor.WithClock(clock))
	defer e.Stop()

	e.ScheduleRule(timeutil.Hourly(), func(ctx context.Context) error {
		fmt.Println("due at", executor.Planned(ctx).Format(time.Kitchen))
		return executor.Sleep(ctx, time.Minute)
	})
	clock.Advance(2 * time.Hour)
	// Output:
	// due at 10:00AM
	// due at 11:00AM
}

func ExampleRejectionPolicy() {
	waitBriefly := func(r *executor.Rejection) error {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		defer cancel()
		return r.Wait(ctx)
	}
	e := executor.New(executor.WithCapacity(1), executor.WithRejectionPolicy(waitBriefly))
	defer e.Stop()

	for range 2 {
		_, err := e.Schedule(time.Hour, func(context.Context) error { return nil })
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// task rejected: the queue is full (capacity 1): context deadline exceeded
}

func ExampleFuture_Reset() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	e := executor.New(executor.WithClock(clock))
	defer e.Stop()
	hangUp := func(context.Context) error {
		fmt.Println("silent for a minute at", clock.Now().Format(time.TimeOnly))
		return nil
	}

	watchdog, _ := e.Schedule(time.Minute, hangUp)
	onHeartbeat := func() (alive bool) { return watchdog.Reset(time.Minute) }

	for _, silence := range []time.Duration{40 * time.Second, 2 * time.Minute} {
		clock.Advance(silence)
		fmt.Println(onHeartbeat())
	}
	// Output:
	// true
	// silent for a minute at 12:01:40
	// false
}

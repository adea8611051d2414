package facade_test

import (
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// An idle timeout is a delay that is put off at each sign of life.
func ExampleHandle_RescheduleDelay() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock))
	defer s.Stop()
	disconnect := facade.Func(func() { fmt.Println("idle at", clock.Now().Format(time.TimeOnly)) })

	idle, _ := s.AddDelay(5*time.Minute, disconnect)
	onMessage := func() error { return idle.RescheduleDelay(5 * time.Minute) }

	for _, silence := range []time.Duration{time.Minute, 4 * time.Minute, time.Hour} {
		clock.Advance(silence)
		fmt.Println(onMessage())
	}
	// Output:
	// <nil>
	// <nil>
	// idle at 12:10:00
	// task has ended
}

// A document is saved two seconds after its last edit, or at shutdown.
func Example_debounce() {
	ctx := context.Background()
	clock := fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock))
	save := func(_ context.Context, document string) error {
		fmt.Println(clock.Now().Format(time.TimeOnly), "saved", document)
		return nil
	}

	onEdit := func(document string) error {
		_, err := s.AddDelay(2*time.Second, func(ctx context.Context) error { return save(ctx, document) },
			facade.Name("save "+document), facade.Tags("save"))
		return err
	}

	for _, document := range []string{"plan", "plan", "notes", "notes", "notes"} {
		_ = onEdit(document)
		clock.Advance(time.Second)
	}

	_ = s.Tagged("save").RunNow() // fails only for a save that has just finished
	s.Shutdown(ctx)
	// Output:
	// 12:00:03 saved plan
	// 12:00:05 saved notes
}

func ExampleSchedule_Sync() {
	s := facade.New(facade.WithClock(fakeclock.New(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))))
	defer s.Stop()
	work := facade.Func(func() {})
	nightly, _ := timeutil.Daily(3, 0, 0)

	fmt.Println(s.Sync("config",
		facade.Spec{Name: "report", Rule: timeutil.Hourly(), Task: work},
		facade.Spec{Name: "backup", Rule: nightly, Task: work}))
	fmt.Println(s.Sync("config",
		facade.Spec{Name: "report", Rule: nightly, Task: work, Options: []facade.TaskOption{facade.Timeout(time.Minute)}}))

	for _, task := range s.Tasks() {
		fmt.Println(task.Name, task.Schedule)
	}
	// Output:
	// <nil>
	// <nil>
	// report daily at 03:00
}

func ExampleRunMissedWithin() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
	defer s.Stop()

	h, _ := s.AddCron("0 * * * *", func(ctx context.Context) error {
		fmt.Println("rolling up", executor.Planned(ctx).Format("15:04"))
		return nil
	}, facade.RunMissedWithin(2*time.Hour))

	clock.Jump(8*time.Hour + 30*time.Minute) // the machine was asleep
	fmt.Println(h.Info().Misses, "missed")
	// Output:
	// rolling up 07:00
	// rolling up 08:00
	// 6 missed
}

func ExampleSchedule_Find() {
	s := facade.New()
	defer s.Stop()
	for i := range 1000 {
		s.AddEveryMinute(i+1, facade.Func(func() {}), facade.Name(fmt.Sprint("sensor-", i)))
	}

	page, total := s.Find(facade.Query{Text: "sensor-99", Offset: 1, Limit: 2})
	fmt.Println(page[0].Name, page[1].Name, "of", total)
	// Output: sensor-990 sensor-991 of 11
}

package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
)

const (
	reminderJob   = "send-reminder"
	reminderSlots = 3
	// A burst of reminders keeps the slots full for most of the time until the next.
	reminderTakes = 4 * time.Second
	burstSize     = 18
	burstEvery    = 30 * time.Second
)

func reminder(kind string, customer int, at time.Time) jobs.Request {
	return jobs.Request{Job: reminderJob, Key: fmt.Sprintf("%s-%d", kind, customer), Params: fmt.Sprintf(`{"customer": %d}`, customer), At: at}
}

// laterReminders wait for their time, over the next days.
func laterReminders(now time.Time) (requests []jobs.Request) {
	for i := 1; i <= 24; i++ {
		requests = append(requests, reminder("trial-ends", 100+i, now.Add(time.Duration(i)*3*time.Hour).Truncate(time.Minute)))
	}
	return requests
}

// sendBursts enqueues reminders that are due at once. Their keys repeat, so that
// they do not pile up while the job is paused.
func sendBursts(ctx context.Context, scheduler *jobs.Scheduler) {
	for {
		requests := make([]jobs.Request, burstSize)
		for i := range requests {
			requests[i] = reminder("overdue", 200+i, time.Time{})
		}
		_ = scheduler.Enqueue(ctx, requests...) // a visitor may have deleted the job
		select {
		case <-ctx.Done():
			return
		case <-time.After(burstEvery):
		}
	}
}

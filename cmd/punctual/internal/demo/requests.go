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
	// Reminders come a little slower than the slots get through them, so none is late.
	reminderTakes    = 4 * time.Second
	reminderEvery    = 3 * time.Second
	overdueCustomers = 18
)

// shops are the tenants of the reminders. One is listed twice, to give it the most.
var shops = []string{"book-shop", "bike-shop", "book-shop", "tea-shop"}

func reminder(kind string, customer int, at time.Time) jobs.Request {
	return jobs.Request{
		Job: reminderJob, Key: fmt.Sprintf("%s-%d", kind, customer), Params: fmt.Sprintf(`{"customer": %d}`, customer), At: at,
		Tenant: shops[customer%len(shops)],
	}
}

// laterReminders wait for their time, over the next days.
func laterReminders(now time.Time) (requests []jobs.Request) {
	for i := 1; i <= 24; i++ {
		requests = append(requests, reminder("trial-ends", 100+i, now.Add(time.Duration(i)*3*time.Hour).Truncate(time.Minute)))
	}
	return requests
}

// sendReminders enqueues reminders that are due at once, until ctx ends. Their keys
// repeat, so that they do not pile up while the job is paused.
func sendReminders(ctx context.Context, scheduler *jobs.Scheduler) {
	for sent := 0; ; sent++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reminderEvery):
		}
		_ = scheduler.Enqueue(ctx, reminder("overdue", 200+sent%overdueCustomers, time.Time{})) // a visitor may have deleted the job
	}
}

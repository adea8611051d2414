package demo

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs"
)

// ratesJob is the job that fails until a visitor mends it.
const ratesJob = "sync-exchange-rates"

var calendars = []jobs.Calendar{
	{Name: "bank-holidays", Weekdays: []string{"sat", "sun"}, Dates: []string{"01-01", "05-01", "12-25", "12-26"}},
	{Name: "maintenance", Hours: []string{"02:00-02:30"}},
}

func allJobs(now time.Time) []jobs.Job {
	return slices.Concat(billingJobs(now), flowJobs(now), searchJobs(now))
}

// every returns a trigger whose first time is a few seconds away, so that the workers have registered by then.
func every(period time.Duration, now time.Time) []jobs.Trigger {
	trigger := jobs.Every(period)
	trigger.StartAt = now.Add(2*time.Second + rand.N(2*time.Second)).Truncate(time.Millisecond)
	return []jobs.Trigger{trigger}
}

func billingJobs(now time.Time) []jobs.Job {
	return []jobs.Job{
		{
			Name: "charge-subscriptions", App: "billing", Group: "payments", Handler: "charge", Params: `{"batch": 200}`,
			Description: "Now and then the gateway is busy, and a second attempt gets through.",
			Triggers:    every(10*time.Second, now), Attempts: 3, Children: []string{"send-receipts"}, Owner: "payments team",
		},
		{Name: "send-receipts", App: "billing", Group: "payments", Handler: "process", Description: "Starts when charge-subscriptions has succeeded."},
		{
			Name: ratesJob, App: "billing", Handler: "rates", Params: "source=legacy",
			Description: "Fails, and alerts, until you change its parameters to source=current.",
			Triggers:    every(45*time.Second, now), Attempts: 2, Owner: "payments team", Channels: []string{teamChat},
		},
		{
			Name: "export-ledger", App: "billing", Handler: "export", Params: "format=csv",
			Description: "Takes a minute: watch its log, or cancel it.",
			Triggers:    []jobs.Trigger{jobs.FixedDelay(5 * time.Second)}, Timeout: jobs.Duration(5 * time.Minute),
			ExpectedDuration: jobs.Duration(90 * time.Second),
		},
		{
			Name: "monthly-invoices", App: "billing", Handler: "export", Params: "format=pdf", Paused: true,
			Triggers: []jobs.Trigger{jobs.Cron("0 6 1 * *").In("Europe/Berlin")},
		},
		{
			Name: "pay-suppliers", App: "billing", Group: "payments", Handler: "process",
			Description: "A calendar leaves out weekends and holidays. Try a backfill of last week.",
			Triggers:    []jobs.Trigger{{Cron: "0 9 * * *", Zone: "Europe/Berlin", Calendar: "bank-holidays"}},
		},
		{
			Name: reminderJob, App: "billing", Handler: "remind", Concurrency: reminderSlots, TenantRate: jobs.Rate{Starts: 20, Per: time.Minute},
			Description: "Has no schedule: requests wait for their time, and then for one of three slots. Each shop is a tenant.",
		},
		{Name: "每日对账", App: "billing", Handler: "process", Description: "核对前一天的订单与流水。", Triggers: []jobs.Trigger{jobs.Cron("0 30 2 * * ?").In("Asia/Shanghai")}},
	}
}

// flowJobs make a diamond: two steps side by side, and a join after both.
func flowJobs(now time.Time) []jobs.Job {
	list := []jobs.Job{
		{
			Name: "close-books", Handler: "process", Description: "Starts a flow of four steps.",
			Triggers: every(5*time.Minute, now), Children: []string{"sum-orders", "fetch-statement"},
		},
		{Name: "sum-orders", Handler: "process", Children: []string{"reconcile"}},
		{
			Name: "fetch-statement", Handler: "statement", Children: []string{"reconcile"},
			Description: "Fails the first time in each flow. Run that run again, and reconcile follows.",
		},
		{Name: "reconcile", Handler: "process", Join: true, Description: "Runs once, when both of its parents have succeeded."},
	}
	for i := range list {
		list[i].App = "billing"
		list[i].Group = "closing"
	}
	return list
}

func searchJobs(now time.Time) []jobs.Job {
	return []jobs.Job{
		{
			Name: "rebuild-index", App: "search", Handler: "process", Routing: jobs.RouteBroadcast,
			Description: "Each worker takes one shard.", Triggers: every(20*time.Second, now),
		},
		{Name: "warm-cache", App: "search", Handler: "process", Triggers: []jobs.Trigger{{Cron: "*/5 * * * * *", Calendar: "maintenance"}}},
		{Name: "refresh-synonyms", App: "search", Handler: "process", Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * *")}},
	}
}

package demo

import (
	"math/rand/v2"
	"time"

	"github.com/punctual/punctual/jobs"
)

func demoJobs(now time.Time) []jobs.Job {
	// Each job starts as soon as the workers have had time to register.
	every := func(d time.Duration) []jobs.Trigger {
		return []jobs.Trigger{{Every: jobs.Duration(d), StartAt: now.Add(2*time.Second + rand.N(2*time.Second)).Truncate(time.Millisecond)}}
	}
	return []jobs.Job{
		{
			Name: "charge-subscriptions", App: "billing", Group: "payments", Handler: "charge", Params: `{"batch": 200}`,
			Description: "Now and then the gateway is busy, and a second attempt gets through.",
			Triggers:    every(10 * time.Second), Attempts: 3, Children: []string{"send-receipts"},
		},
		{Name: "send-receipts", App: "billing", Group: "payments", Handler: "process", Description: "Starts when charge-subscriptions has succeeded."},
		{
			Name: "sync-exchange-rates", App: "billing", Handler: "rates", Params: "source=legacy",
			Description: "Fails until you change its parameters to source=current.",
			Triggers:    every(45 * time.Second), Attempts: 2,
		},
		{
			Name: "export-ledger", App: "billing", Handler: "export", Params: "format=csv",
			Description: "Takes a minute: watch its log, or cancel it.",
			Triggers:    []jobs.Trigger{jobs.FixedDelay(5 * time.Second)}, Timeout: jobs.Duration(5 * time.Minute),
		},
		{
			Name: "monthly-invoices", App: "billing", Handler: "export", Params: "format=pdf", Paused: true,
			Triggers: []jobs.Trigger{jobs.Cron("0 6 1 * *").In("Europe/Berlin")},
		},
		{Name: "每日对账", App: "billing", Handler: "process", Description: "核对前一天的订单与流水。", Triggers: []jobs.Trigger{jobs.Cron("0 30 2 * * ?").In("Asia/Shanghai")}},
		{
			Name: "rebuild-index", App: "search", Handler: "process", Routing: jobs.RouteBroadcast,
			Description: "Each worker takes one shard.", Triggers: every(20 * time.Second),
		},
		{Name: "warm-cache", App: "search", Handler: "process", Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * * *")}},
		{Name: "refresh-synonyms", App: "search", Handler: "process", Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * *")}},
	}
}

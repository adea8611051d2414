// Package alert tells people when jobs fail, recover, miss a time, get stuck or
// run long, and when an app has no worker. It posts to webhooks, Slack, DingTalk,
// Feishu, WeCom and Teams, and sends e-mail.
//
// A center has alerts of its own: see center.Center.Alerts. A program with only a
// scheduler calls [New], and [Alerts.Run] beside the scheduler's Run.
//
// # How an alert travels
//
// The transaction that ends a run also stores a notice, on whichever node that
// happens. Within a second, one process copies the notice to the outbox of each
// destination: a chat, a webhook, or one recipient of an e-mail channel. The same
// transaction enqueues a request whose key is the channel. Its handler sends what
// is due, one message at a time, and stores each outcome before the next message.
//
// So a crash loses nothing, and repeats at most the one message of each channel
// that was in flight. No channel waits for another.
package alert

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/gauge"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/repeat"
)

// Config is what [New] needs. Every field may be left out.
type Config struct {
	// ConsoleURL is where people reach the console. Links to runs start with it.
	ConsoleURL string
	// Webhook gets every final failure, whatever the channels of the job. It is
	// not stored, so only processes that have it post to it.
	Webhook string
	Logger  *slog.Logger
	// LiveApps names the apps that have a live worker. Without it, no app is watched.
	LiveApps func(context.Context) ([]string, error)
}

// Alerts manages the channels and delivers to them. Its methods may be called
// from any goroutine.
type Alerts struct {
	gaugeSource
	scheduler  *jobs.Scheduler
	host       *node.Host
	logger     *slog.Logger
	sender     *send.Sender
	consoleURL string   // with no slash at its end
	webhook    *Channel // nil if there is none
	liveApps   func(context.Context) ([]string, error)

	// sending ends shortly after Run's context, and cuts off the deliveries under way.
	sending     context.Context
	stopSending context.CancelFunc
}

const (
	routeEvery = time.Second
	watchEvery = 5 * time.Second
	renewEvery = time.Minute
	stopGrace  = 2 * time.Second
)

// New makes scheduler deliver alerts, and has every node of its store keep
// notices from now on. It starts nothing.
func New(ctx context.Context, scheduler *jobs.Scheduler, config Config) (*Alerts, error) {
	a := &Alerts{
		scheduler: scheduler, host: (*node.Scheduler)(scheduler).Host(), logger: cmp.Or(config.Logger, slog.Default()),
		sender: send.NewSender(nil), liveApps: config.LiveApps,
		consoleURL: strings.TrimRight(strings.TrimSpace(config.ConsoleURL), "/"),
	}
	if a.consoleURL != "" {
		if _, fault := parseURL("console URL", a.consoleURL, "https", "http"); fault != nil {
			return nil, fault
		}
	}
	if address := strings.TrimSpace(config.Webhook); address != "" {
		if _, fault := parseURL("webhook", address, "https", "http"); fault != nil {
			return nil, fault
		}
		a.webhook = &Channel{Name: FixedWebhook, Kind: Webhook, URL: address, Events: []Event{RunFailed}}
	}
	a.gaugeSource = gauge.NewSource(a.readGauges)
	a.sending, a.stopSending = context.WithCancel(context.Background())
	if err := a.renew(ctx); err != nil {
		return nil, fmt.Errorf("setting up alerts: %w", err)
	}
	a.host.Register(deliveryJob, a.deliver)
	if a.webhook != nil {
		a.host.Register(webhookJob, a.deliver)
	}
	return a, nil
}

// Run passes notices on to their channels, and watches runs and apps, until ctx ends.
// Messages that are being sent then get two more seconds. What is not delivered waits in the
// store.
func (a *Alerts) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { repeat.Every(ctx, a.logger, routeEvery, "pass on alerts", a.route) })
	loops.Go(func() { repeat.Every(ctx, a.logger, watchEvery, "look for slow runs", (&runWatch{Alerts: a}).check) })
	loops.Go(func() { repeat.Every(ctx, a.logger, renewEvery, "keep alerts set up", a.renew) })
	if a.liveApps != nil {
		loops.Go(func() {
			repeat.Every(ctx, a.logger, watchEvery, "look for apps with no worker", (&appWatch{Alerts: a}).check)
		})
	}
	loops.Wait()
	time.AfterFunc(stopGrace, a.stopSending)
}

// link returns the address of a page of the console, or "" if that is not known.
func (a *Alerts) link(path string, query url.Values) string {
	if a.consoleURL == "" {
		return ""
	}
	return strings.TrimSuffix(a.consoleURL+path+"?"+query.Encode(), "?")
}

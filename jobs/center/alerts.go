package center

import (
	"context"

	"github.com/punctual/punctual/jobs/alert"
)

// WithWebhook posts every final failure to url, as JSON, in addition to the channels
// of its job.
func WithWebhook(url string) Option { return func(c *config) { c.alerts.Webhook = url } }

// WithConsoleURL says where people reach the console, so that alerts can link to their runs.
func WithConsoleURL(url string) Option { return func(c *config) { c.alerts.ConsoleURL = url } }

// Alerts returns the center's alerts, through which their channels are managed.
// [Center.Run] runs them.
func (c *Center) Alerts() *alert.Alerts { return c.alerts }

func (c *Center) setUpAlerts(ctx context.Context, config alert.Config) (err error) {
	config.Logger, config.LiveApps = c.logger, c.liveApps
	c.alerts, err = alert.New(ctx, c.scheduler, config)
	return err
}

// runAlerts sends alerts until either context ends. running ends first, at the start
// of a stop, so that a slow channel does not hold up the scheduler's drain.
func (c *Center) runAlerts(running, watching context.Context) {
	ctx, stop := context.WithCancel(running)
	defer stop()
	defer context.AfterFunc(watching, stop)()
	c.alerts.Run(ctx)
}

func (c *Center) liveApps(ctx context.Context) (names []string, err error) {
	apps, err := c.Apps(ctx)
	for _, app := range apps {
		if app.liveWorkers() > 0 {
			names = append(names, app.Name)
		}
	}
	return names, err
}

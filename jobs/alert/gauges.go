package alert

import (
	"context"

	"github.com/punctual/punctual/internal/gauge"
)

// gaugeSource lets a metrics.Collector watch the channels.
type gaugeSource = gauge.Source

func (a *Alerts) readGauges(ctx context.Context, report gauge.Report) {
	list, _ := a.Channels(ctx) // the scheduler's gauges tell of a store that fails
	for _, channel := range list {
		report(gauge.AlertsWaiting, float64(channel.Waiting), channel.Name)
		report(gauge.AlertsFailing, float64(channel.Failing), channel.Name)
	}
}

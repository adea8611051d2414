package center

import (
	"context"

	"github.com/punctual/punctual/internal/gauge"
)

// gaugeSource lets a metrics.Collector watch a center.
type gaugeSource = gauge.Source

func (c *Center) readGauges(ctx context.Context, report gauge.Report) {
	report(gauge.RefusedCalls, float64(c.refused.Load()))
	apps, _ := c.Apps(ctx) // if the store fails, the scheduler's gauges show that
	for _, app := range apps {
		alive := app.liveWorkers()
		report(gauge.AppWorkers, float64(alive), app.Name, "alive")
		report(gauge.AppWorkers, float64(len(app.Workers)-alive), app.Name, "down")
	}
	gauge.ReaderOf(c.alerts)(ctx, report)
}

func (a App) liveWorkers() (n int) {
	for _, worker := range a.Workers {
		if worker.Alive {
			n++
		}
	}
	return n
}

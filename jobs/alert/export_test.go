package alert

import (
	"context"
	"errors"
)

// Stepper returns a function that does once what Run repeats in real time.
func (a *Alerts) Stepper() func(context.Context) error {
	runs, apps := &runWatch{Alerts: a}, &appWatch{Alerts: a}
	return func(ctx context.Context) error {
		return errors.Join(a.renew(ctx), a.route(ctx), runs.check(ctx), apps.check(ctx))
	}
}

package console

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

// apps lists the center's apps, and those that only jobs name so far.
func (a actor) apps(ctx context.Context) ([]center.App, error) {
	named, err := a.scheduler.Apps(ctx)
	if err != nil {
		return nil, err
	}
	var apps []center.App
	if a.center != nil {
		if apps, err = a.center.Apps(ctx); err != nil {
			return nil, err
		}
	}
	for _, name := range named {
		apps = append(apps, center.App{Name: name})
	}
	slices.SortStableFunc(apps, func(a, b center.App) int { return strings.Compare(a.Name, b.Name) })
	apps = slices.CompactFunc(apps, func(a, b center.App) bool { return a.Name == b.Name })
	return slices.DeleteFunc(apps, func(app center.App) bool { return app.Name == "" || !a.user.Sees(app.Name) }), nil
}

func (a actor) appNames(ctx context.Context) ([]string, error) {
	apps, err := a.apps(ctx)
	names := make([]string, len(apps))
	for i, app := range apps {
		names[i] = app.Name
	}
	return names, err
}

func (a actor) putApp(ctx context.Context, name string, addresses []string) error {
	return a.recordIfDone(ctx, a.center.PutApp(ctx, name, addresses), "saved app", name, strings.Join(addresses, ", "))
}

func (a actor) deleteApp(ctx context.Context, name string) error {
	return a.recordIfDone(ctx, a.center.DeleteApp(ctx, name), "deleted app", name, "")
}

func (a actor) rotateToken(ctx context.Context, app string) (string, error) {
	token, err := a.center.RotateToken(ctx, app)
	return token, a.recordIfDone(ctx, err, "rotated token", app, "")
}

// log reads the log of one of a run's attempts, chosen as by logAttempt.
func (a actor) log(ctx context.Context, runID, attemptID int64, from int) (center.LogPage, error) {
	attempts, err := a.attempts(ctx, runID)
	if err != nil {
		return center.LogPage{}, err
	}
	attempt, ok := logAttempt(attempts, attemptID)
	if !ok {
		return center.LogPage{}, refusal{http.StatusNotFound, "there is no such log: only an attempt that a worker was given has one"}
	}
	return a.center.Log(ctx, attempt.ID, max(from, 1))
}

// logAttempt finds the attempt with the given id, if a worker had it. For zero
// it takes, of the latest round, the first shard that failed or else the first.
func logAttempt(attempts []jobs.Attempt, id int64) (found jobs.Attempt, ok bool) {
	for _, attempt := range attempts {
		if attempt.Worker == "" || id != 0 && attempt.ID != id {
			continue
		}
		if !ok || attempt.Number > found.Number || attempt.State == jobs.Failed && found.State != jobs.Failed {
			found, ok = attempt, true
		}
	}
	return found, ok
}

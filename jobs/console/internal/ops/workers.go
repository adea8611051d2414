package ops

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
)

// Apps lists the center's apps, and those that only jobs name so far.
func (a Actor) Apps(ctx context.Context) ([]center.App, error) {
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
	return slices.DeleteFunc(apps, func(app center.App) bool { return app.Name == "" || !a.User.Sees(app.Name) }), nil
}

func (a Actor) AppNames(ctx context.Context) ([]string, error) {
	apps, err := a.Apps(ctx)
	names := make([]string, len(apps))
	for i, app := range apps {
		names[i] = app.Name
	}
	return names, err
}

func (a Actor) PutApp(ctx context.Context, name string, addresses []string) error {
	return a.recordIfDone(ctx, a.center.PutApp(ctx, name, addresses), "saved app", name, strings.Join(addresses, ", "))
}

func (a Actor) DeleteApp(ctx context.Context, name string) error {
	return a.recordIfDone(ctx, a.center.DeleteApp(ctx, name), "deleted app", name, "")
}

func (a Actor) RotateToken(ctx context.Context, app string) (string, error) {
	token, err := a.center.RotateToken(ctx, app)
	return token, a.recordIfDone(ctx, err, "rotated token", app, "")
}

// Log reads the log of one of a run's attempts, chosen as by LogAttempt.
func (a Actor) Log(ctx context.Context, runID, attemptID int64, from int) (center.LogPage, error) {
	attempts, err := a.Attempts(ctx, runID)
	if err != nil {
		return center.LogPage{}, err
	}
	attempt, ok := LogAttempt(attempts, attemptID)
	if !ok {
		return center.LogPage{}, Refuse(http.StatusNotFound, "there is no such log: only an attempt that a worker was given has one")
	}
	return a.center.Log(ctx, attempt.ID, max(from, 1))
}

// LogAttempt finds the attempt with the given ID, if a worker had it. For the ID 0 it takes
// the latest attempt that a worker had. If that has shards, it takes the first that failed,
// or else the first.
func LogAttempt(attempts []jobs.Attempt, id int64) (found jobs.Attempt, ok bool) {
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

// LiveWorkers counts the workers of an app that get runs.
func LiveWorkers(app center.App) (n int) {
	for _, worker := range app.Workers {
		if worker.Alive {
			n++
		}
	}
	return n
}

// App returns an app that the center knows or that a job names.
func (a Actor) App(ctx context.Context, name string) (center.App, error) {
	apps, err := a.Apps(ctx)
	if err != nil {
		return center.App{}, err
	}
	i := slices.IndexFunc(apps, func(app center.App) bool { return app.Name == strings.TrimSpace(name) })
	if i < 0 {
		return center.App{}, notFound("there is no app %.200q", name)
	}
	return apps[i], nil
}

// Handler is a name that a job's form can suggest.
type Handler struct{ Name, App string }

// Handlers lists those of the running nodes and workers that say what they have.
func (a Actor) Handlers(ctx context.Context) (handlers []Handler, err error) {
	nodes, err := a.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		for _, name := range node.Handlers {
			handlers = append(handlers, Handler{Name: name})
		}
	}
	apps, err := a.Apps(ctx)
	if err != nil {
		return nil, err
	}
	for _, app := range apps {
		for _, worker := range app.Workers {
			for _, name := range worker.Handlers {
				handlers = append(handlers, Handler{name, app.Name})
			}
		}
	}
	slices.SortFunc(handlers, func(a, b Handler) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.App, b.App)) })
	return slices.Compact(handlers), nil
}

package pages

import (
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var workerRoutes = []route{
	{"GET /workers", account.Viewer, workersPage},
}

// appViews is empty without a center, which alone knows of workers.
func (q *request) appViews() ([]appView, error) {
	if !q.HasCenter() {
		return nil, nil
	}
	apps, err := q.Apps(q.Ctx)
	views := make([]appView, len(apps))
	for i, app := range apps {
		views[i] = appView{app, ops.LiveWorkers(app)}
	}
	return views, err
}

func workersPage(q *request) (err error) {
	var data struct {
		Apps  []appView
		Nodes []jobs.Node
	}
	if data.Apps, err = q.appViews(); err != nil {
		return err
	}
	if data.Nodes, err = q.Nodes(q.Ctx); err != nil {
		return err
	}
	return q.show("workers", data)
}

type appView struct {
	center.App
	Alive int // workers
}

// Down counts the workers that get no runs.
func (a appView) Down() int { return len(a.Workers) - a.Alive }

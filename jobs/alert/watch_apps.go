package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/when"
)

const (
	// downAfter is how long an app may have no worker. A restart takes less, and raises no alert.
	downAfter   = time.Minute
	watchedApps = 10_000
)

// appWatch looks for apps that have active jobs and no live worker.
//
// Processes may disagree, if only some of them can reach the workers. So each
// reports only when its own view changes, and postAppNews drops the repeats.
type appWatch struct {
	*Alerts
	absentSince map[string]time.Time // nil before the first look
	toldDown    map[string]bool
}

func (w *appWatch) check(ctx context.Context) error {
	live, err := w.liveApps(ctx)
	if err != nil {
		return err
	}
	var (
		absentSince map[string]time.Time
		toldDown    map[string]bool
		news        []notice.Notice
	)
	err = w.read(ctx, func(v *view) error {
		absentSince, toldDown, news = map[string]time.Time{}, map[string]bool{}, nil
		if len(channels.all(v)) == 0 {
			return nil
		}
		for _, app := range v.Apps(watchedApps) {
			if app == "" || slices.Contains(live, app) {
				continue
			}
			counts := v.Counts([]string{app})
			if counts.Jobs == counts.Paused {
				continue
			}
			absentSince[app] = when.Earliest(w.absentSince[app], v.now)
			toldDown[app] = v.now.Sub(absentSince[app]) >= downAfter
			if toldDown[app] && !w.toldDown[app] {
				detail := fmt.Sprintf("%d of its jobs cannot run", counts.Jobs-counts.Paused)
				news = append(news, notice.Notice{Event: notice.AppDown, At: v.now, App: app, Detail: detail})
			}
		}
		for app := range downApps.all(v) {
			_, wasAbsent := w.absentSince[app]
			if _, isAbsent := absentSince[app]; !isAbsent && (wasAbsent || w.absentSince == nil) {
				news = append(news, notice.Notice{Event: notice.AppRecovered, At: v.now, App: app})
			}
		}
		return nil
	})
	if err == nil && news != nil {
		err = w.update(ctx, func(c change) error { return c.postAppNews(news, live) })
	}
	if err == nil {
		w.absentSince, w.toldDown = absentSince, toldDown
	}
	return err
}

// postAppNews posts the notices that no other process has posted yet.
func (c change) postAppNews(news []notice.Notice, live []string) error {
	var fresh []notice.Notice
	down := downApps.all(c.view)
	for _, n := range news {
		switch isDown := n.Event == notice.AppDown; {
		case isDown == down[n.App]:
		case isDown:
			downApps.put(c, n.App, true)
			fresh = append(fresh, n)
		default:
			downApps.delete(c, n.App)
			if slices.Contains(live, n.App) { // otherwise it has no worker still, but no active job either
				fresh = append(fresh, n)
			}
		}
	}
	return c.post(fresh)
}

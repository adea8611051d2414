package center

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	// forgetAfter is how long an unlisted worker is kept after its last use.
	forgetAfter = time.Minute
	// forgetAppAfter is how long an app is shown after its last worker has gone.
	forgetAppAfter = 24 * time.Hour
)

// directory is this center's copy of the stored apps and registrations, with the
// workers that they stand for.
type directory struct {
	scheduler   *jobs.Scheduler
	sharedToken string
	transport   http.RoundTripper
	logger      *slog.Logger

	// storing keeps a refresh, which locks it, from undoing a newer registration,
	// which read-locks it.
	storing  sync.RWMutex
	trusting singleflight.Group

	mu         sync.RWMutex
	apps       map[string]appRecord
	appByToken map[[sha256.Size]byte]string
	registered int
	lastListed map[string]time.Time // by app
	listed     map[string][]*worker // by app, sorted by address; replaced, never changed
	workers    map[string]*worker   // by workerKey; also unlisted ones that still hold runs
}

func newDirectory(scheduler *jobs.Scheduler, sharedToken string, transport http.RoundTripper, logger *slog.Logger) *directory {
	return &directory{
		scheduler: scheduler, sharedToken: sharedToken, transport: transport, logger: logger,
		workers: map[string]*worker{}, lastListed: map[string]time.Time{},
	}
}

// refresh takes in what any center has stored.
func (d *directory) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	d.storing.Lock()
	defer d.storing.Unlock()
	apps, err := readAll[appRecord](ctx, records.In(d.scheduler, appRecords))
	if err != nil {
		return err
	}
	registrations, err := readAll[registration](ctx, records.In(d.scheduler, workerRecords))
	if err != nil {
		return err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	d.apps, d.registered = apps, len(registrations)
	d.appByToken, d.listed = map[[sha256.Size]byte]string{}, map[string][]*worker{}
	for name, app := range apps {
		if app.Token != "" {
			d.appByToken[sha256.Sum256([]byte(app.Token))] = name
		}
		for _, address := range app.Addresses {
			d.listed[name] = append(d.listed[name], d.workerLocked(name, address))
		}
	}
	for key, r := range registrations {
		if key != d.keyLocked(r.App, r.Address) {
			continue
		}
		w := d.workerLocked(r.App, r.Address)
		if w.noteHeartbeat(r); len(apps[r.App].Addresses) == 0 {
			d.listed[r.App] = append(d.listed[r.App], w)
		}
	}
	for app, workers := range d.listed {
		slices.SortFunc(workers, byAddress)
		d.lastListed[app] = time.Now()
	}
	maps.DeleteFunc(d.lastListed, func(_ string, at time.Time) bool { return time.Since(at) > forgetAppAfter })
	maps.DeleteFunc(d.workers, func(_ string, w *worker) bool {
		return time.Since(time.Unix(w.used.Load(), 0)) > forgetAfter || w.client.Token != d.tokenLocked(w.client.App)
	})
	return nil
}

func byAddress(a, b *worker) int { return strings.Compare(a.client.Address, b.client.Address) }

func hasAddress(w *worker, address string) int { return strings.Compare(w.client.Address, address) }

func (d *directory) tokenLocked(app string) string { return cmp.Or(d.apps[app].Token, d.sharedToken) }

func (d *directory) keyLocked(app, address string) string {
	return workerKey(app, address, d.tokenLocked(app))
}

func (d *directory) workerLocked(app, address string) *worker {
	key := d.keyLocked(app, address)
	if d.workers[key] == nil {
		client := wire.Client{Transport: d.transport, Address: address, App: app, Token: d.tokenLocked(app)}
		d.workers[key] = newWorker(key, client, d.logger)
	}
	d.workers[key].used.Store(time.Now().Unix())
	return d.workers[key]
}

// permit returns which apps a token may act for, or nil if it is no token.
func (d *directory) permit(token string) func(app string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	// The time of a look-up by hash says nothing about the token.
	if own, ok := d.appByToken[sha256.Sum256([]byte(token))]; ok {
		return func(app string) bool { return app == own }
	}
	if apps := d.apps; wire.SameToken(token, d.sharedToken) {
		return func(app string) bool { return apps[app].Token == "" }
	}
	return nil
}

// register stores a heartbeat that came with token, and lists its worker.
func (d *directory) register(ctx context.Context, token string, r registration) error {
	d.storing.RLock()
	defer d.storing.RUnlock()
	if err := d.checkRoom(r); err != nil {
		return err
	}
	r.Heartbeat = d.scheduler.Now()
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	key := workerKey(r.App, r.Address, token)
	err = records.In(d.scheduler, workerRecords).Set(ctx, records.Record{Key: key, Value: value, Expires: r.Heartbeat.Add(registrationLife)})
	if err != nil {
		return err
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	if key != d.keyLocked(r.App, r.Address) {
		return nil // the token was replaced meanwhile
	}
	w := d.workerLocked(r.App, r.Address)
	w.noteHeartbeat(r)
	if i, found := slices.BinarySearchFunc(d.listed[r.App], w, byAddress); !found && len(d.apps[r.App].Addresses) == 0 {
		d.listed[r.App] = slices.Insert(slices.Clone(d.listed[r.App]), i, w)
		d.lastListed[r.App] = time.Now()
		d.registered++
	}
	return nil
}

func (d *directory) checkRoom(r registration) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	full := d.registered >= MaxWorkers || len(d.listed[r.App]) >= MaxAppWorkers
	if full && d.workers[d.keyLocked(r.App, r.Address)] == nil {
		return invalid("registryValue", fmt.Sprintf("the limit is %d workers for an app and %d in all", MaxAppWorkers, MaxWorkers))
	}
	return nil
}

func (d *directory) deregister(ctx context.Context, token string, r registration) error {
	if err := d.noteWithdrawal(ctx, token, r); err != nil {
		return err
	}
	d.storing.RLock()
	defer d.storing.RUnlock()
	key := workerKey(r.App, r.Address, token)
	if err := records.In(d.scheduler, workerRecords).Delete(ctx, key); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.apps[r.App].Addresses) == 0 {
		d.listed[r.App] = slices.DeleteFunc(slices.Clone(d.listed[r.App]), func(w *worker) bool { return w.key == key })
	}
	return nil
}

// workersOf returns an app's listed workers. The caller must not change them.
func (d *directory) workersOf(app string) []*worker {
	d.mu.RLock()
	defer d.mu.RUnlock()
	workers := d.listed[app]
	return workers[:min(len(workers), MaxAppWorkers)] // centers may have let in a few more together
}

// servedApps returns those that have a worker that takes runs, by name.
func (d *directory) servedApps() (apps []string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for app, workers := range d.listed {
		if !all(workers, (*worker).isDown) {
			apps = append(apps, app)
		}
	}
	slices.Sort(apps)
	return apps
}

func (d *directory) allListed() []*worker {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Concat(slices.Collect(maps.Values(d.listed))...)
}

var errUntrusted = errors.New("it has not registered with the app's present token")

// holder returns the worker that an attempt was handed to, listed or not.
func (d *directory) holder(ctx context.Context, a jobs.Attempt) (*worker, error) {
	d.mu.RLock()
	if i, found := slices.BinarySearchFunc(d.listed[a.App], a.Worker, hasAddress); found {
		defer d.mu.RUnlock()
		return d.listed[a.App][i], nil
	}
	key := d.keyLocked(a.App, a.Worker)
	known := d.workers[key] != nil
	d.mu.RUnlock()
	if !known {
		if _, err := records.In(d.scheduler, trustedRecords).Get(ctx, key); errors.Is(err, jobs.ErrNotFound) {
			return nil, errUntrusted
		} else if err != nil {
			return nil, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if key != d.keyLocked(a.App, a.Worker) {
		return nil, errUntrusted
	}
	return d.workerLocked(a.App, a.Worker), nil
}

// trust lets every center call a worker after it has left the list: about the
// runs that it still holds, and for their logs.
func (d *directory) trust(w *worker) error {
	if w.isTrusted() {
		return nil
	}
	_, err, _ := d.trusting.Do(w.key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		expires := d.scheduler.Now().Add(jobs.DefaultRetention + trustEvery)
		return nil, records.In(d.scheduler, trustedRecords).Set(ctx, records.Record{Key: w.key, Expires: expires})
	})
	if err == nil {
		w.trusted.Store(time.Now().Unix())
	}
	return err
}

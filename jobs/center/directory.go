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
	// forgetAfter is how long a worker that is no longer listed stays in memory after
	// its last use.
	forgetAfter = time.Minute
	// forgetAppAfter is how long an app is shown after its last worker has gone.
	forgetAppAfter = 24 * time.Hour
)

// directory is this center's copy of the stored apps and registrations, with a worker
// for each address. A worker is listed if it may get new runs: its address is one of
// its app's fixed ones or, if the app has none, it is registered.
type directory struct {
	scheduler   *jobs.Scheduler
	sharedToken string
	transport   http.RoundTripper
	logger      *slog.Logger

	// storing is locked by refresh and read-locked by register and deregister. Otherwise
	// a refresh could replace their change with what it had read before.
	storing     sync.RWMutex
	remembering singleflight.Group

	mu           sync.RWMutex
	apps         map[string]appRecord
	appByToken   map[[sha256.Size]byte]string
	registered   int
	lastListed   map[string]time.Time // by app: when it last had a listed worker
	lastStopping map[string]time.Time // by app: when a worker last told this center that it is stopping
	listed       map[string][]*worker // by app, sorted by address; a slice is replaced, never changed
	workers      map[string]*worker   // by workerKey; also unlisted ones that still hold attempts
}

func newDirectory(scheduler *jobs.Scheduler, sharedToken string, transport http.RoundTripper, logger *slog.Logger) *directory {
	return &directory{
		scheduler: scheduler, sharedToken: sharedToken, transport: transport, logger: logger,
		workers: map[string]*worker{}, lastListed: map[string]time.Time{}, lastStopping: map[string]time.Time{},
	}
}

// refresh reads the apps and registrations again, to see what other centers have
// changed.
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
	maps.DeleteFunc(d.lastStopping, func(_ string, at time.Time) bool { return time.Since(at) > rejoinWait })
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

// permit returns a test for the apps that a token may act for, or nil if the token is
// not valid for any.
func (d *directory) permit(token string) func(app string) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	// Tokens are looked up by their hash, so that the time taken gives none away.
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
	full := d.registered >= maxWorkers || len(d.listed[r.App]) >= maxAppWorkers
	if full && d.workers[d.keyLocked(r.App, r.Address)] == nil {
		return invalid("registryValue", fmt.Sprintf("the limit is %d workers for an app and %d in all", maxAppWorkers, maxWorkers))
	}
	return nil
}

func (d *directory) deregister(ctx context.Context, token string, r registration) error {
	if err := d.noteStopping(ctx, token, r); err != nil {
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
	return workers[:min(len(workers), maxAppWorkers)] // several centers may each have let one more register at the same moment
}

// servedApps returns the sorted names of the apps that have a live worker.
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

var errUnknownAddress = errors.New("it has not registered with the app's present token")

// holder returns the worker that an attempt was handed to, even if it is no longer
// listed. The error is errUnknownAddress if that address was never listed under the
// app's present token, which must then not be sent there.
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
		if _, err := records.In(d.scheduler, addressRecords).Get(ctx, key); errors.Is(err, jobs.ErrNotFound) {
			return nil, errUnknownAddress
		} else if err != nil {
			return nil, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if key != d.keyLocked(a.App, a.Worker) {
		return nil, errUnknownAddress
	}
	return d.workerLocked(a.App, a.Worker), nil
}

// remember stores that w's address is listed under its app's present token. Every
// center may then call it after it has left the list, to ask about the attempts that
// it still holds and for their logs. It must succeed before w gets an attempt.
func (d *directory) remember(w *worker) error {
	if w.isRemembered() {
		return nil
	}
	_, err, _ := d.remembering.Do(w.key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		expires := d.scheduler.Now().Add(jobs.DefaultRetention + rememberEvery)
		return nil, records.In(d.scheduler, addressRecords).Set(ctx, records.Record{Key: w.key, Expires: expires})
	})
	if err == nil {
		w.remembered.Store(time.Now().Unix())
	}
	return err
}

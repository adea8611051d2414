package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// The jobs whose requests deliver. The fixed webhook has its own, since not
// every process may know its URL.
const (
	deliveryJob = storage.SystemPrefix + "alerts"
	webhookJob  = storage.SystemPrefix + "webhook"
)

// A table is the records of one namespace, each a T as JSON.
type table[T any] struct {
	namespace string
	life      time.Duration // from the last write; zero means for ever
}

var (
	channels    = table[Channel]{namespace: "alert.channels"}                           // by name
	appChannels = table[[]string]{namespace: "alert.apps"}                              // by app
	outboxes    = table[outbox.Box]{"alert.outboxes", outbox.Patience + 4*24*time.Hour} // by destination
	deliveries  = table[[]Delivery]{namespace: "alert.deliveries"}                      // by channel, the latest first
	toldRuns    = table[bool]{"alert.runs", 7 * 24 * time.Hour}                         // by event and run
	downApps    = table[bool]{namespace: "alert.down"}                                  // by app
	// hasWebhook has a record while some process has the fixed webhook.
	hasWebhook = table[bool]{"alert.webhook", 10 * renewEvery}
	lock       = table[bool]{namespace: "alert.lock"}
)

// only is the key in a table of one record.
const only = "only"

// A view reads tables. If a record cannot be decoded, finish returns the error.
type view struct {
	storage.Reader
	now time.Time
	err error
}

// A change is a transaction that writes tables. Only one runs at a time, in all processes.
type change struct {
	*view
	ledger *ledger.Ledger
}

func (a *Alerts) read(ctx context.Context, read func(*view) error) error {
	return a.host.Store.Read(ctx, func(r storage.Reader) error {
		v := &view{Reader: r, now: a.host.Now()}
		return v.finish(read(v))
	})
}

// update runs apply in a change. If the transaction is retried, apply runs again.
func (a *Alerts) update(ctx context.Context, apply func(change) error) error {
	return a.host.Update(ctx, func(l *ledger.Ledger) error {
		c := change{&view{Reader: l.Tx}, l}
		lock.put(c, only, true) // the database locks a written row until the commit
		c.now = a.host.NowIn(l.Tx)
		return c.finish(apply(c))
	})
}

func (v *view) finish(err error) error {
	if v.err != nil {
		return v.err
	}
	return err
}

func (t table[T]) find(v *view, filter storage.RecordFilter) map[string]T {
	filter.Namespace, filter.Now = t.namespace, v.now
	found := map[string]T{}
	for _, record := range v.Records(filter) {
		var value T
		if err := json.Unmarshal(record.Value, &value); err != nil {
			v.err = fmt.Errorf("stored record %q of %s: %w", record.Key, t.namespace, err)
		}
		found[record.Key] = value
	}
	return found
}

func (t table[T]) all(v *view) map[string]T { return t.find(v, storage.RecordFilter{}) }

func (t table[T]) get(v *view, key string) (value T, found bool) {
	if key != "" {
		value, found = t.find(v, storage.RecordFilter{Key: key})[key]
	}
	return value, found
}

func (t table[T]) put(c change, key string, value T) {
	record := &storage.Record{Namespace: t.namespace, Key: key}
	record.Value, _ = json.Marshal(value) // these types always encode
	if t.life > 0 {
		record.Expires = c.now.Add(t.life)
	}
	c.ledger.Tx.PutRecord(record, nil, c.now)
}

func (t table[T]) delete(c change, key string) { c.ledger.Tx.DeleteRecord(t.namespace, key) }

// renew stores what alerts need. It is repeated, since some of that expires, and
// a restored database may lack the rest.
func (a *Alerts) renew(ctx context.Context) error {
	if err := catalog.PutSystemJobs(ctx, a.host.Book, deliveryJob, webhookJob); err != nil {
		return err
	}
	return a.update(ctx, func(c change) error {
		notice.Want(c.ledger.Tx, c.now)
		if a.webhook != nil {
			hasWebhook.put(c, only, true)
		}
		return nil
	})
}

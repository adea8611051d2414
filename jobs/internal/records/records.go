// Package records is a small key-value table in a scheduler's store, for the
// center and the console, which so need no tables of their own.
package records

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Limits of a [Record], in bytes.
const (
	MaxKey   = 1024
	MaxValue = 1 << 20
)

// Table holds the records of one namespace.
type Table struct {
	host      *node.Host
	namespace string
}

// Record is an entry of [Table].
type Record struct {
	Key     string
	Value   []byte
	Version int64
	Expires time.Time // zero means never
}

// Query selects records, in the byte order of their keys.
type Query struct {
	Prefix  string
	After   string // the last key of the page before
	Reverse bool
	Limit   int
}

// In returns the records of one namespace.
func In(s *jobs.Scheduler, namespace string) Table {
	return Table{(*node.Scheduler)(s).Host(), namespace}
}

// Get fails with ErrNotFound if the record is absent or has expired.
func (t Table) Get(ctx context.Context, key string) (Record, error) {
	if checkKey(key) == nil {
		records, err := t.find(ctx, storage.RecordFilter{Key: key})
		if err != nil {
			return Record{}, err
		}
		if len(records) > 0 {
			return records[0], nil
		}
	}
	return Record{}, check.Refuse(check.ErrNotFound, "there is no such record in %s", t.namespace)
}

// List returns a page of the records that have not expired.
func (t Table) List(ctx context.Context, query Query) ([]Record, error) {
	if fault := cmp.Or(check.Text("prefix", query.Prefix, MaxKey), check.Text("after", query.After, MaxKey)); fault != nil {
		return nil, fault
	}
	return t.find(ctx, storage.RecordFilter{Prefix: query.Prefix, After: query.After, Reverse: query.Reverse, Limit: check.PageSize(query.Limit)})
}

func (t Table) find(ctx context.Context, filter storage.RecordFilter) ([]Record, error) {
	if fault := check.Name("namespace", t.namespace); fault != nil {
		return nil, fault
	}
	filter.Namespace, filter.Now = t.namespace, t.host.Now()
	return book.Read(ctx, t.host.Book, func(r storage.Reader) ([]Record, error) {
		return each.Map(r.Records(filter), func(r *storage.Record) Record { return Record{r.Key, r.Value, r.Version, r.Expires} }), nil
	})
}

// Put stores r if r.Version is the stored version, or is zero and there is no
// such record; else it fails with ErrConflict. It returns the new version.
func (t Table) Put(ctx context.Context, r Record) (version int64, err error) {
	if fault := t.check(r); fault != nil {
		return 0, fault
	}
	err = t.host.Store.Write(ctx, func(tx storage.Tx) error {
		version = tx.PutRecord(t.row(r), &r.Version, t.host.Now())
		if version == 0 {
			return check.Refuse(check.ErrConflict, "a record in %s was changed by someone else", t.namespace)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return version, nil
}

// Set stores records of different keys, whatever their versions: all or none.
func (t Table) Set(ctx context.Context, records ...Record) error {
	if fault := cmp.Or(each.Map(records, t.check)...); fault != nil {
		return fault
	}
	return t.host.Store.Write(ctx, func(tx storage.Tx) error {
		tx.SetRecords(each.Map(records, t.row))
		return nil
	})
}

func (t Table) check(r Record) *check.FieldError {
	return cmp.Or(check.Name("namespace", t.namespace), checkKey(r.Key), check.Count("value", len(r.Value), MaxValue))
}

func (t Table) row(r Record) *storage.Record {
	return &storage.Record{Namespace: t.namespace, Key: r.Key, Value: r.Value, Expires: r.Expires}
}

// Delete removes a record, if it is there.
func (t Table) Delete(ctx context.Context, key string) error {
	if fault := check.Name("namespace", t.namespace); fault != nil {
		return fault
	}
	if checkKey(key) != nil {
		return nil
	}
	return t.host.Store.Write(ctx, func(tx storage.Tx) error { tx.DeleteRecord(t.namespace, key); return nil })
}

func checkKey(key string) *check.FieldError {
	return cmp.Or(check.Needs(key == "", "key", "a value"), check.Text("key", key, MaxKey))
}

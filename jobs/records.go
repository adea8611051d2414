package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Limits of a [Record], in bytes.
const (
	MaxRecordKey   = 1024
	MaxRecordValue = 1 << 20
)

// reservedPrefix marks the namespaces of this package. No valid name has it.
const reservedPrefix = "\t"

// Records is a small key-value table in the scheduler's store, for programs
// that build on it and need no tables of their own.
type Records struct {
	s         *Scheduler
	namespace string
}

// Record is an entry of [Records].
type Record struct {
	Key     string
	Value   []byte
	Version int64
	Expires time.Time // zero means never
}

// RecordQuery selects records, in the byte order of their keys.
type RecordQuery struct {
	Prefix  string
	After   string // the last key of the page before
	Reverse bool
	Limit   int
}

// Records returns the records of one namespace.
func (s *Scheduler) Records(namespace string) Records { return Records{s, namespace} }

// Get fails with [ErrNotFound] if the record is absent or has expired.
func (t Records) Get(ctx context.Context, key string) (Record, error) {
	if checkKey(key) == nil {
		records, err := t.find(ctx, storage.RecordFilter{Key: key})
		if err != nil {
			return Record{}, err
		}
		if len(records) > 0 {
			return records[0], nil
		}
	}
	return Record{}, refuse(ErrNotFound, "there is no such record in %s", t.namespace)
}

// List returns a page of the records that have not expired.
func (t Records) List(ctx context.Context, query RecordQuery) ([]Record, error) {
	if fault := cmp.Or(checkText("prefix", query.Prefix, MaxRecordKey), checkText("after", query.After, MaxRecordKey)); fault != nil {
		return nil, fault
	}
	return t.find(ctx, storage.RecordFilter{Prefix: query.Prefix, After: query.After, Reverse: query.Reverse, Limit: pageSize(query.Limit)})
}

func (t Records) find(ctx context.Context, filter storage.RecordFilter) ([]Record, error) {
	if fault := checkName("namespace", t.namespace); fault != nil {
		return nil, fault
	}
	filter.Namespace, filter.Now = t.namespace, t.s.Now()
	return read(ctx, t.s, func(r storage.Reader) ([]Record, error) {
		return mapped(r.Records(filter), func(r *storage.Record) Record { return Record{r.Key, r.Value, r.Version, r.Expires} }), nil
	})
}

// Put stores r if r.Version is the stored version, or is zero and there is no
// such record; else it fails with [ErrConflict]. It returns the new version.
func (t Records) Put(ctx context.Context, r Record) (int64, error) { return t.put(ctx, r, &r.Version) }

// Set stores r whatever its version.
func (t Records) Set(ctx context.Context, r Record) error {
	_, err := t.put(ctx, r, nil)
	return err
}

func (t Records) put(ctx context.Context, r Record, expect *int64) (version int64, err error) {
	fault := cmp.Or(checkName("namespace", t.namespace), checkKey(r.Key), checkCount("value", len(r.Value), MaxRecordValue))
	if fault != nil {
		return 0, fault
	}
	err = t.s.store.Write(ctx, func(tx storage.Tx) error {
		row := storage.Record{Namespace: t.namespace, Key: r.Key, Value: r.Value, Expires: r.Expires}
		if version = tx.PutRecord(&row, expect, t.s.Now()); version == 0 {
			return refuse(ErrConflict, "a record in %s was changed by someone else", t.namespace)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return version, nil
}

// Delete removes a record, if it is there.
func (t Records) Delete(ctx context.Context, key string) error {
	if fault := checkName("namespace", t.namespace); fault != nil {
		return fault
	}
	if checkKey(key) != nil {
		return nil
	}
	return t.s.store.Write(ctx, func(tx storage.Tx) error { tx.DeleteRecord(t.namespace, key); return nil })
}

func checkKey(key string) *FieldError {
	return cmp.Or(needs(key == "", "key", "a value"), checkText("key", key, MaxRecordKey))
}

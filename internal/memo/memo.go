// Package memo remembers values that are costly to make or worth sharing.
package memo

import (
	"sync"
	"sync/atomic"
)

// maxRemembered bounds a table. When it is full, it starts afresh.
const maxRemembered = 4096

// Table remembers a value for each key. The zero value is ready.
type Table[K comparable, V any] struct {
	// recent is the item that was asked for last. A program that adds many tasks
	// tends to ask for one key again and again, and that then needs no lock or hash.
	recent atomic.Pointer[item[K, V]]

	mu  sync.Mutex
	all map[K]*item[K, V]
}

type item[K comparable, V any] struct {
	key   K
	value V
}

// Get returns the key's value, building it if need be. An error is not remembered.
// The value is shared, so the caller must not change it.
func (t *Table[K, V]) Get(key K, build func() (V, error)) (*V, error) {
	if recent := t.recent.Load(); recent != nil && recent.key == key {
		return &recent.value, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.all[key]
	if found == nil {
		value, err := build()
		if err != nil {
			return nil, err
		}
		if t.all == nil || len(t.all) == maxRemembered {
			t.all = map[K]*item[K, V]{}
		}
		found = &item[K, V]{key, value}
		t.all[key] = found
	}
	t.recent.Store(found)
	return &found.value, nil
}

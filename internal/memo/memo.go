// Package memo remembers values that are dear to make or worth sharing.
package memo

import "sync"

// maxRemembered bounds a table. When it is full, it starts afresh.
const maxRemembered = 4096

// Table remembers a value for each key. The zero value is ready.
type Table[K comparable, V any] struct {
	mu  sync.Mutex
	all map[K]V
}

// Get returns the key's value, building it if need be. An error is not remembered.
func (t *Table[K, V]) Get(key K, build func() (V, error)) (V, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if value, found := t.all[key]; found {
		return value, nil
	}
	if t.all == nil || len(t.all) == maxRemembered {
		t.all = map[K]V{}
	}
	value, err := build()
	if err == nil {
		t.all[key] = value
	}
	return value, err
}

package indexed

import "hash/maphash"

// Names finds items by their names. Its map is keyed by hash, so that growing it
// reads no name, which would miss the cache for each item. The zero value is empty.
type Names[T interface {
	comparable
	Name() string
}] struct {
	byHash  map[uint64]T
	clashes map[string]T // those whose hash another name had taken
}

var seed = maphash.MakeSeed()

// hash is a variable so that a test can make names clash.
var hash = func(name string) uint64 { return maphash.String(seed, name) }

// Get returns the item that has the name, else the zero value.
func (n *Names[T]) Get(name string) T {
	if item, found := n.byHash[hash(name)]; found && item.Name() == name {
		return item
	}
	return n.clashes[name]
}

// Add adds an item whose name no other has.
func (n *Names[T]) Add(item T) {
	if n.byHash == nil {
		n.byHash, n.clashes = map[uint64]T{}, map[string]T{}
	}
	name := item.Name()
	key := hash(name)
	if _, taken := n.byHash[key]; taken {
		n.clashes[name] = item
	} else {
		n.byHash[key] = item
	}
}

// Remove takes out the item, if it is there.
func (n *Names[T]) Remove(item T) {
	name := item.Name()
	if key := hash(name); n.byHash[key] == item {
		delete(n.byHash, key)
	} else if n.clashes[name] == item {
		delete(n.clashes, name)
	}
}

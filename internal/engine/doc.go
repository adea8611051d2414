// Package engine is the delay queue and worker pool behind executor and facade.
//
// A scheduled task is one [Entry]. Until about two milliseconds before it is
// due it is parked, unsorted, in the timing wheel of a shard. Then it moves to
// the ordered ready queue, from which workers claim one entry at a time.
//
// Engine.mu guards everything except a parked entry, which belongs to its
// shard's lock. So adding or canceling a plain one-shot takes only that lock.
// Engine.mu comes first when both are needed. A name that ends in Locked needs
// Engine.mu. No user code is called with either held, except the clock.
package engine

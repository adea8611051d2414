// Package engine is the delay queue and worker pool behind executor and facade.
//
// Four files explain it:
//
//   - entry.go: an [Entry] is one scheduled task, and its states.
//   - driver.go: a [Driver] runs an entry, and says in a [Plan] when it is next due.
//   - worker.go: a [Worker] takes an entry that is due, and calls its driver.
//   - engine.go: the [Engine], its lock and its counts.
//
// Until about two milliseconds before it is due, a queued entry is parked, unsorted,
// in a timing wheel. Then it moves to the ordered ready queue, from which workers
// claim one entry at a time.
//
// Engine.mu guards nearly all, and a name that ends in Locked needs it. But each
// wheel, with the entries in it, has a lock of its own: see shard.go. No user code
// is called with either held, except the clock.
package engine

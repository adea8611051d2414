// Package engine is the delay queue and worker pool behind executor and facade.
//
// Four files explain it:
//
//   - engine.go: the [Engine], its lock and its counts.
//   - entry.go: an [Entry] is one scheduled task: a due time, a position and a state.
//   - driver.go: a [Driver] runs an entry and says when it is next due.
//   - run.go: a [Run] is one call of a driver, and the task's context.
//
// Until about two milliseconds before it is due, an entry is parked, unsorted, in
// a timing wheel. Then it moves to the ordered ready queue, from which workers
// claim one entry at a time.
//
// Engine.mu guards nearly all, and a name that ends in Locked needs it. But each
// wheel, with the entries in it, has a lock of its own: see shard.go. No user code
// is called with either held, except the clock.
package engine

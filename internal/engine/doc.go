// Package engine is the delay queue and worker pool behind executor and facade.
//
// Four files explain it:
//
//   - engine.go: the [Engine], its lock and its counts.
//   - entry.go: an [Entry] is one scheduled task: a due time, a position and a state.
//   - driver.go: a [Driver] runs an entry and says when it is next due.
//   - run.go: a [Run] is one call of a driver, and the task's context.
//
// Until about two milliseconds before it is due, an entry is parked, unsorted,
// in the timing wheel of a shard. Then it moves to the ordered ready queue, from
// which workers claim one entry at a time.
//
// A parked entry belongs to its shard's lock, so adding, canceling or putting off
// a far entry takes only that. Engine.mu guards everything else, and comes first
// when both are needed. A name that ends in Locked needs Engine.mu. No user code
// is called with either lock held, except the clock.
package engine

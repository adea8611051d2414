// Package reload keeps a value in step with a config file or directory.
//
// [Watch] loads it once, and then polls it as a task of a facade.Schedule.
// [Watcher.Get] always returns a whole, good value, and [Watcher.OnChange]
// hears of each new one.
//
// Polling compares content, so it sees a rename, a swapped symbolic link and
// an edit that keeps size and modification time. A change is taken only after
// it has stayed the same for the settle time, so that a file in the middle of
// a write is not. If what it finds is missing, empty, too large or refused by
// the decoder, the last good value stays, and the schedule's error handler is
// told once.
package reload

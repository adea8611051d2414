package xxl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	maxHeld       = 100_000 // attempts that are queued or running, or whose result no center has acknowledged
	maxRemembered = 100_000 // acknowledged attempts that are remembered, so that one which is sent again does not run

	maxBatch      = 1000 // as many as a center stores at once, so that results keep pace with runs
	maxBatchBytes = 1 << 20
)

// journal follows each attempt from when the worker accepts it until a center
// acknowledges its result, in memory and in a file of JSON lines. Each step is written
// to the file before a center can see it, so a killed process forgets nothing. The
// file is synced to disk only when results cannot be delivered.
type journal struct {
	path   string
	logger *slog.Logger
	wake   chan struct{} // signaled when the outbox gains a result

	mu         sync.Mutex
	file       *os.File
	lines      int                      // about how many entries the file has, which decides when to compact it
	held       map[wire.AttemptKey]bool // true once the attempt has a result
	outbox     []wire.Result            // the results that no center has acknowledged, oldest first
	remembered map[wire.AttemptKey]bool
	byAge      []wire.AttemptKey // the keys of remembered, oldest first
}

// entry is one line of the file, and has one field set. Closed lists attempts that the
// worker is done with: their results were acknowledged, or it has disowned them.
type entry struct {
	Accepted *wire.AttemptKey  `json:"accepted,omitempty"`
	Finished *wire.Result      `json:"finished,omitempty"`
	Closed   []wire.AttemptKey `json:"closed,omitempty"`
}

func openJournal(path string, logger *slog.Logger) (*journal, error) {
	j := &journal{
		path: path, logger: logger, wake: make(chan struct{}, 1),
		held: map[wire.AttemptKey]bool{}, remembered: map[wire.AttemptKey]bool{},
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			j.applyLocked(e)
		} else if len(bytes.TrimSpace(line)) > 0 {
			logger.Warn("skipped a damaged line of the worker's journal", "path", path)
		}
	}
	for key, finished := range j.held {
		if !finished {
			j.applyLocked(entry{Finished: &wire.Result{
				AttemptKey: key, Code: wire.CodeFailure, Reason: wire.ReasonStopped,
				Message: "the worker stopped abruptly before this run finished",
			}})
		}
	}
	return j, j.compactLocked()
}

func (j *journal) applyLocked(e entry) {
	if e.Accepted != nil {
		j.held[*e.Accepted] = false
	}
	if e.Finished != nil {
		j.held[e.Finished.AttemptKey] = true
		j.outbox = append(j.outbox, *e.Finished)
	}
	for _, key := range e.Closed {
		delete(j.held, key)
		j.remembered[key] = true
		if j.byAge = append(j.byAge, key); len(j.byAge) > maxRemembered {
			delete(j.remembered, j.byAge[0])
			j.byAge = j.byAge[1:]
		}
	}
	// Results are acknowledged oldest first, so the closed ones are at the front.
	for len(j.outbox) > 0 && !j.held[j.outbox[0].AttemptKey] {
		j.outbox[0], j.outbox = wire.Result{}, j.outbox[1:]
	}
}

func (j *journal) writeLocked(e entry) error {
	j.lines += max(len(e.Closed), 1)
	line, err := json.Marshal(e)
	if err == nil {
		// The line break comes before the entry. If a full disk has cut the last line
		// short, this entry then still gets a line of its own.
		_, err = j.file.Write(append([]byte{'\n'}, line...))
	}
	if err != nil {
		j.logger.Error("cannot write the worker's journal", "error", err)
	}
	return err
}

// recordLocked notes something that has already happened. So it updates the memory
// even if the file cannot be written.
func (j *journal) recordLocked(e entry) {
	_ = j.writeLocked(e) // which logs its error
	j.applyLocked(e)
	if j.lines > 5*(maxRemembered+len(j.held)) {
		if err := j.compactLocked(); err != nil {
			j.logger.Error("cannot compact the worker's journal", "error", err)
		}
	}
}

// compactLocked replaces the file with one that holds only the present state.
func (j *journal) compactLocked() error {
	j.lines = len(j.byAge) + len(j.held) // set first, so that a compaction that fails is not tried again at once
	fresh := j.path + ".new"
	if err := j.writeSnapshotLocked(fresh); err != nil {
		return err
	}
	_ = j.file.Close() // Windows cannot replace an open file
	renameErr := os.Rename(fresh, j.path)
	var err error
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	return errors.Join(renameErr, err)
}

func (j *journal) writeSnapshotLocked(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file) // keeps the first error for Flush
	encoder := json.NewEncoder(buffer)
	_ = encoder.Encode(entry{Closed: j.byAge})
	for key, finished := range j.held {
		if !finished {
			_ = encoder.Encode(entry{Accepted: &key})
		}
	}
	for _, result := range j.outbox {
		_ = encoder.Encode(entry{Finished: &result})
	}
	return errors.Join(buffer.Flush(), file.Sync(), file.Close())
}

func (j *journal) knows(key wire.AttemptKey) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.knowsLocked(key)
}

func (j *journal) knowsLocked(key wire.AttemptKey) bool {
	_, held := j.held[key]
	return held || j.remembered[key]
}

func (j *journal) unfinished(key wire.AttemptKey) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	finished, held := j.held[key]
	return held && !finished
}

// accept records an attempt, and reports whether it is new and so should start.
func (j *journal) accept(key wire.AttemptKey) (bool, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e := entry{Accepted: &key}
	switch {
	case j.knowsLocked(key):
		return false, nil
	case len(j.held) >= maxHeld:
		return false, fmt.Errorf("the worker is at its limit of %d unfinished or unreported runs", maxHeld)
	case j.writeLocked(e) != nil:
		return false, errors.New("the worker cannot write its journal")
	}
	j.applyLocked(e)
	return true, nil
}

func (j *journal) finish(result wire.Result) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.recordLocked(entry{Finished: &result})
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// batch returns the oldest unacknowledged results.
func (j *journal) batch() []wire.Result {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.outbox[:min(len(j.outbox), maxBatch)])
}

func (j *journal) acknowledge(batch []wire.Result) {
	keys := make([]wire.AttemptKey, len(batch))
	for i, result := range batch {
		keys[i] = result.AttemptKey
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.recordLocked(entry{Closed: keys})
}

// disown answers a center that asks which of its attempts the worker does not hold. It
// returns those, and closes them: the center will start them elsewhere, so a late
// request must not start one here.
func (j *journal) disown(runs []wire.AttemptKey) []wire.AttemptKey {
	j.mu.Lock()
	defer j.mu.Unlock()
	missing := slices.DeleteFunc(runs, func(key wire.AttemptKey) bool {
		_, held := j.held[key]
		return held
	})
	if len(missing) > 0 {
		j.recordLocked(entry{Closed: missing})
	}
	return missing
}

func (j *journal) sync() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.file.Sync(); err != nil {
		j.logger.Error("cannot sync the worker's journal", "error", err)
	}
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.file.Close() // writes are unbuffered
}

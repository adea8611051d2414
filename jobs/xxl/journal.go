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
	maxHeld       = 100_000 // runs that wait, run or have an unacknowledged result
	maxRemembered = 100_000 // acknowledged runs whose repeat is still recognized

	maxBatch      = 1000 // as many as a center stores at once, so that results keep pace with runs
	maxBatchBytes = 1 << 20
)

// journal follows each run from its acceptance to a center's acknowledgment, in
// memory and in a file of JSON lines. A line is written before the step that it
// records is visible outside, so a killed process forgets nothing. The file is
// synced only when results cannot be delivered.
type journal struct {
	path   string
	logger *slog.Logger
	wake   chan struct{} // signaled when the outbox gains a result

	mu         sync.Mutex
	file       *os.File
	lines      int
	held       map[wire.RunKey]bool // true once the run has finished
	outbox     []wire.Result        // oldest first
	remembered map[wire.RunKey]bool
	byAge      []wire.RunKey // the keys of remembered, oldest first
}

// entry is a line of the file. One field is set.
type entry struct {
	Accepted *wire.RunKey  `json:"accepted,omitempty"`
	Finished *wire.Result  `json:"finished,omitempty"`
	Closed   []wire.RunKey `json:"closed,omitempty"`
}

func openJournal(path string, logger *slog.Logger) (*journal, error) {
	j := &journal{
		path: path, logger: logger, wake: make(chan struct{}, 1),
		held: map[wire.RunKey]bool{}, remembered: map[wire.RunKey]bool{},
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
				RunKey: key, Code: wire.CodeFailure, Reason: wire.ReasonStopped,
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
		j.held[e.Finished.RunKey] = true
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
	// Results are acknowledged in order.
	for len(j.outbox) > 0 && !j.held[j.outbox[0].RunKey] {
		j.outbox[0], j.outbox = wire.Result{}, j.outbox[1:]
	}
}

func (j *journal) writeLocked(e entry) error {
	j.lines += max(len(e.Closed), 1)
	line, err := json.Marshal(e)
	if err == nil {
		// The line break comes first, to end a line that a full disk cut short.
		_, err = j.file.Write(append([]byte{'\n'}, line...))
	}
	if err != nil {
		j.logger.Error("cannot write the worker's journal", "error", err)
	}
	return err
}

// recordLocked notes what has already happened, in memory even if the disk fails.
func (j *journal) recordLocked(e entry) {
	_ = j.writeLocked(e) // logged there
	j.applyLocked(e)
	if j.lines > 5*(maxRemembered+len(j.held)) {
		if err := j.compactLocked(); err != nil {
			j.logger.Error("cannot compact the worker's journal", "error", err)
		}
	}
}

// compactLocked replaces the file with one that holds only the present state.
func (j *journal) compactLocked() error {
	j.lines = len(j.byAge) + len(j.held) // also spaces out retries after a failure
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

func (j *journal) knows(key wire.RunKey) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.knowsLocked(key)
}

func (j *journal) knowsLocked(key wire.RunKey) bool {
	_, held := j.held[key]
	return held || j.remembered[key]
}

func (j *journal) unfinished(key wire.RunKey) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	finished, held := j.held[key]
	return held && !finished
}

// accept records a run and reports whether it should start.
func (j *journal) accept(key wire.RunKey) (bool, error) {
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
	n, size := 0, 0
	for ; n < min(len(j.outbox), maxBatch) && size < maxBatchBytes; n++ {
		size += len(j.outbox[n].Message)
	}
	return slices.Clone(j.outbox[:n])
}

func (j *journal) acknowledge(batch []wire.Result) {
	keys := make([]wire.RunKey, len(batch))
	for i, result := range batch {
		keys[i] = result.RunKey
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.recordLocked(entry{Closed: keys})
}

// disown returns those of runs that the worker does not hold, and closes them,
// so that a request which is still on its way cannot start one.
func (j *journal) disown(runs []wire.RunKey) []wire.RunKey {
	j.mu.Lock()
	defer j.mu.Unlock()
	missing := slices.DeleteFunc(runs, func(key wire.RunKey) bool {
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

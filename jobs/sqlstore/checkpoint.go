package sqlstore

import (
	"database/sql"
	"sync"
	"time"
)

const checkpointDelay = 500 * time.Millisecond

// A checkpointer moves commits from SQLite's log into the main file soon after
// they are made. SQLite would wait until the log is large, which can take days,
// and a copy of the file would lack all that.
type checkpointer struct {
	mu      sync.Mutex
	timer   *time.Timer // set while a checkpoint is planned
	closed  bool
	running sync.Mutex
}

func (c *checkpointer) plan(db *sql.DB) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer == nil && !c.closed {
		c.timer = time.AfterFunc(checkpointDelay, func() { c.run(db) })
	}
}

func (c *checkpointer) run(db *sql.DB) {
	c.running.Lock()
	defer c.running.Unlock()
	c.mu.Lock()
	c.timer = nil
	c.mu.Unlock()
	// A passive checkpoint holds up nobody, and stops at what a reader still needs.
	var busy, logged, moved int
	err := db.QueryRow("PRAGMA wal_checkpoint(PASSIVE)").Scan(&busy, &logged, &moved)
	if err != nil || busy != 0 || moved < logged {
		c.plan(db)
	}
}

func (c *checkpointer) close() {
	c.running.Lock()
	defer c.running.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.timer != nil {
		c.timer.Stop()
	}
}

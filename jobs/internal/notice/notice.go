// Package notice keeps what someone should be told of, from the transaction
// that causes it until package alert takes it.
package notice

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// The events.
const (
	Failed       = "run.failed"
	Recovered    = "job.recovered"
	Missed       = "run.missed"
	Stuck        = "run.stuck"
	Slow         = "run.slow"
	AppDown      = "app.down"
	AppRecovered = "app.recovered"
)

// Notice is one event of a job, or of an app if Job is empty.
type Notice struct {
	Event    string    `json:"event"`
	At       time.Time `json:"at"`
	Job      string    `json:"job,omitempty"`
	App      string    `json:"app,omitempty"`
	Owner    string    `json:"owner,omitempty"`
	Channels []string  `json:"channels,omitempty"` // that the job names
	RunID    int64     `json:"run,omitempty"`
	Attempt  int       `json:"attempt,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	// Misrouted says why one of the channels that were named does not get it.
	Misrouted string `json:"misrouted,omitempty"`
}

// Of describes something that happened to a run of a job.
func Of(event string, job *model.Job, r *storage.Run, at time.Time, detail string) Notice {
	return Notice{
		Event:    event,
		At:       at,
		Job:      r.Job,
		App:      job.App,
		Owner:    job.Owner,
		Channels: job.Channels,
		RunID:    r.ID,
		Attempt:  r.Attempt,
		Detail:   Detail(detail),
	}
}

// Detail makes a notice's Detail of a run's message.
func Detail(message string) string {
	const longest = 500
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return check.Clip(line, longest)
}

const (
	notices = "\tnotices"
	wish    = "\tnotices wanted"
	// life is how long a stored notice is kept, and how long a call of Want holds.
	life = 7 * 24 * time.Hour
)

// Want makes every node store notices for the next seven days. Without it none are stored,
// so a program that sends no alerts does not pile them up.
func Want(tx storage.Tx, now time.Time) {
	tx.PutRecord(&storage.Record{Namespace: wish, Key: "yes", Value: []byte{}, Expires: now.Add(life)}, nil, now)
}

// Store saves a batch of notices, if [Want] has been called lately. Each batch is a new row,
// so that transactions do not wait for each other.
func Store(tx storage.Tx, now time.Time, batch []Notice) {
	if len(batch) == 0 || len(tx.Records(storage.RecordFilter{Namespace: wish, Now: now})) == 0 {
		return
	}
	value, _ := json.Marshal(batch) // cannot fail for times that could be stored
	key := fmt.Sprintf("%020d %s", now.UnixNano(), rand.Text())
	tx.PutRecord(&storage.Record{Namespace: notices, Key: key, Value: value, Expires: now.Add(life)}, nil, now)
}

// Any reports whether there are notices to take.
func Any(r storage.Reader, now time.Time) bool {
	return len(r.Records(storage.RecordFilter{Namespace: notices, Now: now, Limit: 1})) > 0
}

// Take removes some of the oldest notices and returns them. The caller keeps
// other takers out.
func Take(tx storage.Tx, now time.Time) (taken []Notice, more bool, unreadable error) {
	const mostBatches, enough = 200, 5000
	records := tx.Records(storage.RecordFilter{Namespace: notices, Now: now, Limit: mostBatches})
	for _, record := range records {
		var batch []Notice
		if err := json.Unmarshal(record.Value, &batch); err != nil {
			unreadable = err
		}
		tx.DeleteRecord(notices, record.Key)
		taken = append(taken, batch...)
		if len(taken) >= enough {
			return taken, true, unreadable
		}
	}
	return taken, len(records) == mostBatches, unreadable
}

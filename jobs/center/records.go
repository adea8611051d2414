package center

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

// The namespaces in which centers keep their shared state. The names are stored, and
// so cannot change.
const (
	appRecords     = "center.apps"        // an appRecord, by name
	workerRecords  = "center.workers"     // a registration, by workerKey
	addressRecords = "center.trusted"     // no value, by workerKey: see directory.remember
	killRecords    = "center.kills"       // no value, by attemptRecordKey: some center has just sent a kill
	stopRecords    = "center.withdrawals" // a stopNotice, by workerKey
	earlyRecords   = "center.early"       // an earlyResult, by attemptRecordKey
	secretRecords  = "center.secrets"     // the generated worker token
)

const (
	registrationLife = 90 * time.Second // three heartbeats of a Java worker
	storeTimeout     = 10 * time.Second
)

type appRecord struct {
	Addresses []string `json:"addresses,omitempty"`
	Token     string   `json:"token,omitempty"` // in the clear, as it is sent to workers
}

type registration struct {
	App             string    `json:"app"`
	Address         string    `json:"address"`
	Heartbeat       time.Time `json:"heartbeat"`
	UsesTriggerPath bool      `json:"trigger,omitempty"` // it seems to be a Java worker of release 3.5
	Go              bool      `json:"go,omitempty"`      // see wire.Registration
}

// workerKey names an address of an app under one token. After the app gets a new token
// the key differs, so that token is never sent to an address that registered only
// under the old one.
func workerKey(app, address, token string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(app+"\n"+address+"\n"+token)))
}

// attemptRecordKey includes the time of the hand-off, since an attempt's ID can come again.
func attemptRecordKey(a jobs.Attempt) string { return fmt.Sprint(a.ID, "@", a.Started.UnixMilli()) }

// readAll decodes every record of a namespace.
func readAll[T any](ctx context.Context, stored records.Table) (map[string]T, error) {
	all := map[string]T{}
	for query := (records.Query{Limit: jobs.MaxPage}); ; {
		page, err := stored.List(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, record := range page {
			var value T
			if err := json.Unmarshal(record.Value, &value); err != nil {
				return nil, fmt.Errorf("record %q: %w", record.Key, err)
			}
			all[record.Key], query.After = value, record.Key
		}
		if len(page) < query.Limit {
			return all, nil
		}
	}
}

// sharedToken returns the given token, else the stored one, else a new one.
func (c *Center) sharedToken(ctx context.Context, given string) (string, error) {
	if given != "" {
		return peer.CleanToken(given)
	}
	const key = "worker-token"
	secrets, token := records.In(c.scheduler, secretRecords), rand.Text()
	_, err := secrets.Put(ctx, records.Record{Key: key, Value: []byte(token)})
	if errors.Is(err, jobs.ErrConflict) {
		stored, err := secrets.Get(ctx, key)
		return string(stored.Value), err
	}
	c.generatedToken = token
	return token, err
}

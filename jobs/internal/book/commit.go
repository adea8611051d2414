package book

import (
	"context"
	"errors"
	"slices"

	"github.com/punctual/punctual/jobs/internal/flows"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// A Step is a change that can share a transaction with others. Its fields name the runs and
// jobs that must be locked and loaded before Apply is called. A run that has ended, or a job
// that is gone, is then missing from the ledger. Apply is called again if the transaction is
// tried again.
type Step struct {
	RunID     int64
	AttemptID int64 // names a run in place of RunID
	JobID     int64 // the job to lock; with RunID, it saves the query for the run's job
	JobNames  []string
	Inbox     InboxNeed
	// MayBeCommitted says that the run's handler may have called SucceedTx. The run is then
	// locked, so that the handler's commit comes either before the step or fails.
	MayBeCommitted bool
	Apply          func(*ledger.Ledger)

	requests int // how many requests it adds
}

// InboxNeed is how much of the inbox is filed before a step.
type InboxNeed int

// Each of these files at least as much as the one before it.
const (
	NoInbox    InboxNeed = iota
	InboxKeys            // one batch, if some deposit has a key
	InboxBatch           // one batch
	WholeInbox           // all that has been committed, in earlier transactions if need be
)

// needs is the sum of what some steps need.
type needs struct {
	jobIDs   []int64
	jobNames []string
	runs     []int64 // whose jobs are among jobIDs
	bareRuns []int64 // whose jobs must be looked up
	attempts []int64
	inbox    InboxNeed
	lockRuns bool
}

func needsOf(steps []Step) (n needs) {
	for _, step := range steps {
		n.jobNames = append(n.jobNames, step.JobNames...)
		n.inbox = max(n.inbox, step.Inbox)
		n.lockRuns = n.lockRuns || step.MayBeCommitted
		if step.JobID != 0 {
			n.jobIDs = append(n.jobIDs, step.JobID)
		}
		switch {
		case step.RunID != 0 && step.JobID != 0:
			n.runs = append(n.runs, step.RunID)
		case step.RunID != 0:
			n.bareRuns = append(n.bareRuns, step.RunID)
		case step.AttemptID != 0:
			n.attempts = append(n.attempts, step.AttemptID)
		}
	}
	return n
}

// prepare brings into the ledger what the steps need, and files a batch of the inbox.
func (n *needs) prepare(l *ledger.Ledger) (intake requests.Intake, err error) {
	if n.inbox != NoInbox {
		intake = requests.TakeInbox(l, n.inbox == InboxKeys)
	}
	bareRuns := append(l.Runs.FindAttempts(n.attempts), n.bareRuns...)
	l.Jobs.Lock(append(l.Tx.JobsOfOpenRuns(bareRuns), n.jobIDs...), append(intake.Jobs(), n.jobNames...)...)
	l.ReadClock()
	if runs := append(bareRuns, n.runs...); len(runs) > 0 {
		l.Runs.Load(storage.OpenFilter{IDs: runs, Lock: n.lockRuns})
	}
	// A deposit may replace or withdraw the key of one of these runs, so it must be filed
	// before the steps. The inbox's lock comes before the jobs', so the transaction starts
	// again.
	hasKey := func(r *ledger.Run) bool { return r.Key != "" }
	if n.inbox == NoInbox && slices.ContainsFunc(l.Runs.All, hasKey) && l.Tx.InboxEnd(true) != 0 {
		n.inbox = InboxKeys
		return intake, errMoreLocks
	}
	intake.File(l)
	return intake, nil
}

var errMoreLocks = errors.New("the transaction must start again, to lock more")

// Commit applies steps in one transaction.
func (b *Book) Commit(steps []Step) error {
	return b.CommitThen(steps, func(*ledger.Ledger, bool) {})
}

// CommitThen is [Book.Commit] that calls then after the steps, in the same transaction.
// The transaction may be tried several times. If it commits, the last call of then was in it.
//
// keysAreFiled says that the inbox is known to hold nothing with a key. Only then may
// requests be started, since such a deposit could replace or withdraw them.
func (b *Book) CommitThen(steps []Step, then func(l *ledger.Ledger, keysAreFiled bool)) error {
	needs := needsOf(steps)
	for {
		var mustFileUpTo int64
		ctx, cancel := context.WithTimeout(context.Background(), WriteTimeout)
		err := b.Update(ctx, func(l *ledger.Ledger) error {
			mustFileUpTo = 0
			intake, err := needs.prepare(l)
			if err != nil {
				return err
			}
			if needs.inbox == WholeInbox && !intake.IsWhole() {
				mustFileUpTo = intake.End
				return nil
			}
			for _, step := range steps {
				step.Apply(l)
			}
			requests.File(l)
			// Locking the children only now could deadlock, so the transaction starts again with them.
			err = flows.Advance(l, func(unlocked []int64) error {
				needs.jobIDs = append(needs.jobIDs, unlocked...)
				return errMoreLocks
			})
			if err == nil {
				then(l, needs.inbox != NoInbox && (intake.IsWhole() || l.Tx.InboxEnd(true) == 0))
			}
			return err
		})
		cancel()
		switch {
		case errors.Is(err, errMoreLocks):
		case err != nil || mustFileUpTo == 0:
			return err
		default:
			if err := b.fileInboxUpTo(context.Background(), mustFileUpTo, WriteTimeout); err != nil {
				return err
			}
			needs.inbox = NoInbox
		}
	}
}

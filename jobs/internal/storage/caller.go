package storage

import "time"

// Exec runs a statement in a transaction of the application's.
type Exec func(query string, args ...any) (affected int64, err error)

// Deposit is requests and withdrawals on their way to the inbox. The inbox holds
// them until someone who has their jobs' locks files them.
type Deposit struct {
	Requests []*Request // a zero At means Now
	Now      time.Time  // zero means the server's time

	// If there are any, these jobs must be seen to exist, each with at most so many requests.
	IfJobs   []string
	IfAtMost int
}

// CallerTx is the part of [DB] that writes in a transaction of the application's. It
// locks nothing before that commits, so the transaction holds up no node.
type CallerTx interface {
	// Deposit adds to the inbox. If it cannot see that the deposit's condition holds, it
	// adds nothing and reports false.
	Deposit(Exec, Deposit) (bool, error)
	// CommitRun makes the transaction's commit set Run.Committed, or fail if the claimed
	// attempt is by then not the run's present one, or the flag is set already. It
	// reports false if it can tell at once that this is so.
	CommitRun(exec Exec, claimed *Run) (bool, error)
}

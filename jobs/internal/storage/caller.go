package storage

import "time"

// Exec runs a statement in a transaction of the application's.
type Exec func(query string, args ...any) (affected int64, err error)

// Deposit is requests and withdrawals on their way to the inbox. The inbox holds
// them until someone who has their jobs' locks files them.
type Deposit struct {
	Requests []*Request // a zero At means Now
	Now      time.Time  // zero means the server's time

	// Nothing is stored unless each of IfJobs exists and has at most IfAtMost requests
	// waiting.
	IfJobs   []string
	IfAtMost int

	// OrOldSnapshot lifts that condition for a transaction that cannot see the latest commits.
	OrOldSnapshot bool
}

// CallerTx is the part of [DB] that writes in a transaction of the application's. It
// locks nothing before that commits, so the transaction holds up no node.
type CallerTx interface {
	// Deposit adds to the inbox. If it cannot see that the deposit's condition holds, it
	// adds nothing and reports false.
	Deposit(Exec, Deposit) (bool, error)
	// CommitRun makes the caller's commit add the run to [Reader.CommittedRuns]. The commit fails
	// if by then the claimed attempt is no longer the run's present one. CommitRun reports
	// false if that is so already, or if the attempt has committed before.
	CommitRun(exec Exec, claimed *Run) (bool, error)
}

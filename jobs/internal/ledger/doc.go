// Package ledger is one transaction's view of jobs and their open runs.
//
// A [Ledger] locks jobs, changes them and their runs in memory, and writes all of
// that at the end. That is what lets one transaction serve a thousand runs. This
// package has the single steps, such as to end a run, and keeps every count right
// through them. When to take a step is decided in the packages above it:
//
//	requests  admits requests, and applies the rules of keys
//	claim     starts what is due
//	settle    ends attempts, and retries them
//	flows     starts children and joins
//	catalog   changes the definitions of jobs and calendars
//	book      opens the transactions, and calls all of these in the right order
//
// These packages share some words that the manual does not have:
//
//	schedule      the row of a job that changes with each run, and is the job's lock
//	wake          the time at which a node next has something to do for a job
//	ordinary run  a run that is not a request
//	line          the waiting requests of one tenant of one job
//	resting run   a request's run that waits in its line, and holds no slot
//	parked        waiting for the end of another run with the same key
//	inbox         where the application's own transactions deposit requests
//	to file       to move requests from the inbox, or from a call, into their lines
//	to hand off   to store that an attempt is a worker's, and no longer a node's
package ledger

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
package ledger

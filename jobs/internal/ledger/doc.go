// Package ledger makes every change to jobs and runs.
//
// A [Book] is a scheduler's way to its store. Each transaction gets a [Ledger]: it
// locks jobs, changes them and their open runs in memory, and writes all of that
// at the end. Read book.go, ledger.go, fire.go and settle.go first.
package ledger

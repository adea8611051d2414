// Package node runs jobs: it claims what is due, calls the handlers, stores their
// outcomes and keeps the lease. What a claim or an outcome changes in the store is
// up to package ledger.
package node

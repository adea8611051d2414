// Package node runs jobs: it claims what is due, calls the handlers, stores their outcomes
// and keeps the lease. Packages claim and settle decide what a claim or an outcome changes
// in the store.
package node

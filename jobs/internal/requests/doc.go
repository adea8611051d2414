// Package requests admits requests to their lines, and applies the rules of keys.
//
// Every request and every withdrawal takes the same way. It joins the ledger's
// arrivals, either by [Accept] or from the inbox, and [File] then deals with all of
// them in their order. The inbox is only storage: it holds what the application's own
// transactions have committed, because those must not lock a job.
package requests

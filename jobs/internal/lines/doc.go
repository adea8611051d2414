// Package lines keeps a job's requests in order until they start.
//
// Each tenant of a job has a [Line], and the job's lines make up its [Queue]. The
// lines take turns. Two things wait in a line: requests that have no run yet, and
// resting runs, which are retries, postponed runs and reruns. Resting runs go first.
//
// A [Set] is the lines that one transaction works on. It needs their jobs locked. It
// reads and writes for all of them at once, so that the number of statements does
// not grow with the number of jobs or tenants.
package lines

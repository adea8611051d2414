// Package clustertest holds the tests that kill, freeze and cut off real node
// processes on a real database.
package clustertest

// Package modeltest tests the whole durable layer against a model, through the public
// API and on both databases. It has only tests.
//
// The files named model_*_test.go are the model: the manual's rules, on plain lists in
// memory. A trial takes random steps on a cluster and on the model, and compares the two
// after each step. Where the rules leave an order open, the model does not guess. It is
// told which handlers were called, and checks that each call was allowed and that
// nothing which may start was left waiting.
//
// A new feature of package jobs gets its rule in the model, and a step in steps_test.go.
// For a long run with new cases:
//
//	go test ./jobs/internal/modeltest -rapid.seed=0 -rapid.checks=300
package modeltest

// Package crashtest has only tests: real centers and workers on a real
// PostgreSQL, killed under load.
package crashtest

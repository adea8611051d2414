//go:build !unix

package sqlstore

// inheritAccess has nothing to do where a new file gets its permissions from its folder.
func inheritAccess(_, _ string) error { return nil }

package process

// CheckAccess finds nothing on Windows, where a command always runs as the worker's user.
func CheckAccess(Command) error { return nil }

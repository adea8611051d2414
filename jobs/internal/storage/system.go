package storage

import "strings"

// SystemPrefix starts the names that the scheduler keeps for itself. No valid
// name has it. A job so named is a system job: lists and counts leave it out, it
// leaves no history, and the user's listeners and hooks never hear of it.
const SystemPrefix = "\t"

// IsSystem reports whether the name of a job, handler or queue is the scheduler's own.
func IsSystem(name string) bool { return strings.HasPrefix(name, SystemPrefix) }

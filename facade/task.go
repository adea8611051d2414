package facade

import "context"

// Task is the body of a scheduled task.
type Task = func(context.Context) error

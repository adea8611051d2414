package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// PutSystemJobs stores those of some system jobs that are missing. Each has a
// handler of its own name, and runs only by requests.
func (b *Book) PutSystemJobs(ctx context.Context, names ...string) error {
	stored, err := Read(ctx, b, func(r storage.Reader) ([]*storage.Job, error) { return r.JobsByName(names), nil })
	if err != nil || len(stored) == len(names) {
		return err
	}
	p := new(Put)
	p.SetJobs(len(names), func(i int) string { return names[i] }, func(i int) (*Definition, *check.FieldError) {
		row := storage.Job{Name: names[i], Spec: fmt.Sprintf(`{"handler":%q,"concurrency":1000}`, names[i])}
		spec, _ := b.Decode(&row) // it is well formed
		return NewDefinition(spec, row)
	})
	_, err = b.Put(ctx, p)
	return err
}

func withoutSystemRuns(runs []*storage.Run) []*storage.Run {
	return slices.DeleteFunc(runs, func(r *storage.Run) bool { return storage.IsSystem(r.Job) })
}

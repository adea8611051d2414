package catalog

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Ancestors names the parents of a job, then theirs, and so on. Finding a job's
// parents is a search of all jobs that have children, so it does so for at most
// limit jobs, and reports whether that left any out.
func Ancestors(ctx context.Context, b *book.Book, name string, limit int) (ancestors []string, more bool, err error) {
	all, err := book.Read(ctx, b, func(r storage.Reader) ([]string, error) {
		all, seen := []string{name}, map[string]bool{name: true}
		for i := 0; i < min(len(all), limit); i++ {
			for _, parent := range r.FindJobs(storage.JobFilter{Ref: childRef(all[i]), Limit: limit}) {
				if !seen[parent.Name] {
					seen[parent.Name] = true
					all = append(all, parent.Name)
				}
			}
		}
		return all, nil
	})
	if err != nil {
		return nil, false, err
	}
	return all[1:], len(all) > limit, nil
}

// Descendants reads the named jobs, then their children, and so on, up to limit
// jobs. It reports whether there are more.
func Descendants(ctx context.Context, b *book.Book, names []string, limit int) (specs []model.Job, more bool, err error) {
	specs, err = book.Read(ctx, b, func(r storage.Reader) (found []model.Job, _ error) {
		seen := map[string]bool{}
		more = false
		for generation := names; len(generation) > 0; {
			var wanted []string
			for _, name := range generation {
				if !seen[name] && len(seen) == limit {
					more = true
				} else if !seen[name] {
					seen[name], wanted = true, append(wanted, name)
				}
			}
			generation = nil
			rows := ledger.RowsByName(r, wanted)
			for _, name := range wanted {
				if row := rows[name]; row != nil && !row.Deleted {
					spec, _ := ledger.Decode(row) // a job that cannot be read is reported when it is due
					found, generation = append(found, spec), append(generation, spec.Children...)
				}
			}
		}
		return found, nil
	})
	return specs, more, err
}

package ledger

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Ancestors names the parents of a job, then theirs, and so on. Finding a job's
// parents is a search of all jobs that have children, so it does so for at most
// limit jobs, and reports whether that left any out.
func (b *Book) Ancestors(ctx context.Context, name string, limit int) (ancestors []string, more bool, err error) {
	all, err := Read(ctx, b, func(r storage.Reader) ([]string, error) {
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
func (b *Book) Descendants(ctx context.Context, names []string, limit int) (specs []Spec, more bool, err error) {
	specs, err = Read(ctx, b, func(r storage.Reader) (found []Spec, _ error) {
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
			rows := rowsByName(r, wanted)
			for _, name := range wanted {
				if row := rows[name]; row != nil && !row.Deleted {
					spec, _ := b.Decode(row) // a job that cannot be read is reported when it is due
					found, generation = append(found, spec), append(generation, spec.Children...)
				}
			}
		}
		return found, nil
	})
	return specs, more, err
}

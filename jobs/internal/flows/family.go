package flows

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// A family says which jobs are children of which, and which are joins. It reads each job
// once, and takes no lock.
type family struct {
	reader storage.Reader
	jobs   map[string]relative
}

// A relative is zero if there is no such job.
type relative struct {
	id       int64
	join     bool
	children []string
}

func newFamily(r storage.Reader) *family { return &family{reader: r, jobs: map[string]relative{}} }

func (f *family) load(names []string) {
	var unknown []string
	for _, name := range names {
		if _, known := f.jobs[name]; !known {
			f.jobs[name] = relative{}
			unknown = append(unknown, name)
		}
	}
	for _, row := range f.reader.JobsByName(unknown) {
		if !row.Deleted {
			job, _ := ledger.Decode(row) // a job that cannot be read is reported when it is due
			f.jobs[row.Name] = relative{id: row.ID, join: job.Join, children: job.Children}
		}
	}
}

func (f *family) loadChildren(parents []*ledger.Run) {
	var names []string
	for _, r := range parents {
		names = append(names, r.LockedJob.Spec.Children...)
	}
	f.load(names)
}

// unlocked returns the IDs of those of the named jobs that exist and that l has not locked.
func (f *family) unlocked(l *ledger.Ledger, names []string) (jobIDs []int64) {
	for _, name := range names {
		if id := f.jobs[name].id; id != 0 && l.Jobs.Get(id) == nil {
			jobIDs = append(jobIDs, id)
		}
	}
	slices.Sort(jobIDs)
	return slices.Compact(jobIDs)
}

// descend returns the named jobs and all that can be reached from them.
func (f *family) descend(names []string) (all []string) {
	seen := map[string]bool{}
	for len(names) > 0 {
		f.load(names)
		var children []string
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				all, children = append(all, name), append(children, f.jobs[name].children...)
			}
		}
		names = children
	}
	return all
}

// affectedBy names the jobs that the end of a run may start or skip. For a success, those
// are its job's children. For any other end, and for an orphan, they are all the joins below
// its job, however far, since one of their parents may now never run.
func (f *family) affectedBy(r *ledger.Run) []string {
	if r.State == model.Succeeded && !r.IsOrphan() {
		return r.LockedJob.Spec.Children
	}
	return f.joinsFrom(r.LockedJob.Spec.Children)
}

// joinsFrom names the joins among the named jobs and below them.
func (f *family) joinsFrom(names []string) []string {
	return slices.DeleteFunc(f.descend(names), func(name string) bool { return !f.jobs[name].join })
}

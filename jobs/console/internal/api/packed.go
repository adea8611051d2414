package api

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs"
)

// packedJobs holds jobs as JSON, which takes a third of the memory that structs do.
type packedJobs struct {
	list [][]byte
	err  error // the first
}

func (p *packedJobs) add(info jobs.JobInfo) {
	packed, err := json.Marshal(info.Job)
	p.list, p.err = append(p.list, packed), cmp.Or(p.err, err)
}

func (p *packedJobs) at(i int) (job jobs.Job) {
	_ = json.Unmarshal(p.list[i], &job) // add has just written it
	return job
}

// changeList is the reply to an apply, which can be too long to build in memory.
type changeList []Change

func (c changeList) write(w io.Writer) {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(`{"changes":`)
	_ = document.WriteJSONList(out, c) // fails only if the client has left
	_, _ = out.WriteString("}\n")
	_ = out.Flush()
}

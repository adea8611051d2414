package taskpage

import (
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/punctual/punctual/facade"
)

const maxFormBytes = 64 << 10

// An action leads back to the list with these parameters: what was done, to which
// task, and in which row of the page that task was.
const (
	doneParam = "done"
	taskParam = "task"
	rowParam  = "row"
)

// confirmations are what the page says for each value of doneParam.
var confirmations = map[string]string{
	"run":    "Asked for one run.",
	"pause":  "Paused.",
	"resume": "Resumed.",
	"held":   "It stays paused, because the program has paused the whole schedule. It goes on when the program resumes that.",
}

func (h *handler) act(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	name := r.PostForm.Get(taskParam)
	task, ok := h.schedule.Lookup(name)
	if !ok {
		http.Error(w, fmt.Sprintf("no task is named %q", name), http.StatusNotFound)
		return
	}
	done := r.PostForm.Get("action")
	switch done {
	case "run":
		if err := h.runs.once(r.PostForm.Get("page"), task); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
	case "pause":
		task.Pause()
	case "resume":
		if task.Resume(); task.Info().Paused {
			done = "held"
		}
	default:
		http.Error(w, fmt.Sprintf("action %q is not run, pause or resume", done), http.StatusBadRequest)
		return
	}
	if wantsJSON(r) {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	back := r.URL.Query()
	back.Set(doneParam, done)
	back.Set(taskParam, name)
	back.Set(rowParam, r.PostForm.Get(rowParam))
	// The address is relative, as a proxy may have changed the path. http.Redirect would make it absolute.
	w.Header().Set("Location", "?"+back.Encode()+"#acted")
	w.WriteHeader(http.StatusSeeOther)
}

// rememberedRuns is far more than can be asked for between the two clicks of a double click.
const rememberedRuns = 100

// recentRuns remembers the latest presses of Run now, so that one that is sent twice runs once.
type recentRuns struct {
	mu      sync.Mutex
	presses []press
}

type press struct {
	page string // random, and new each time the page is drawn
	task *facade.Handle
}

// once runs a task, unless the same drawing of the page has asked for that already.
// A script names no page, and gets a run each time.
func (r *recentRuns) once(page string, task *facade.Handle) error {
	if page == "" {
		return task.RunNow()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.presses, press{page, task}) {
		return nil
	}
	if err := task.RunNow(); err != nil {
		return err
	}
	r.presses = append(r.presses[max(0, len(r.presses)-rememberedRuns):], press{page, task})
	return nil
}

package xxl

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"

	"github.com/punctual/punctual/jobs/internal/wire"
)

const maxRequest = 5 << 20 // as on a Java worker

// ServeHTTP answers a center. Only the last element of the path counts, so the
// worker can be mounted under any prefix.
func (w *Worker) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	runner := w.runner.Load()
	switch {
	case r.Method != http.MethodPost:
		wire.Reply(rw, errors.New("only POST is served"))
	case !wire.SameToken(r.Header.Get(wire.TokenHeader), w.config.Token):
		wire.Reply(rw, wire.ErrToken)
	case cmp.Or(r.Header.Get(wire.AppHeader), w.config.App) != w.config.App:
		wire.Reply(rw, errors.New("this worker belongs to another app"))
	case runner == nil:
		wire.Reply(rw, errors.New("the worker is not running"))
	default:
		w.answer(rw, r, runner)
	}
}

func (w *Worker) answer(rw http.ResponseWriter, r *http.Request, runner *runner) {
	switch path.Base(r.URL.Path) {
	case wire.PathBeat:
		pulse := runner.pulse()
		pulse.Handlers = w.handlerNames()
		wire.ReplyToBeat(rw, pulse)
	case wire.PathIdleBeat:
		act(rw, r, runner.checkIdle)
	case wire.PathRun, wire.PathTrigger:
		act(rw, r, func(request wire.RunRequest) error { return w.start(runner, request) })
	case wire.PathRuns:
		actOnList(rw, r, wire.MaxRuns, func(requests []wire.RunRequest) []wire.Declined { return w.startAll(runner, requests) })
	case wire.PathKill:
		act(rw, r, runner.kill)
	case wire.PathLog:
		look(rw, r, runner.readLog)
	case wire.PathMissing:
		actOnList(rw, r, maxHeld, runner.journal.disown)
	default:
		wire.Reply(rw, errors.New("no such call"))
	}
}

func (w *Worker) startAll(runner *runner, requests []wire.RunRequest) []wire.Declined {
	declined := []wire.Declined{}
	for i, request := range requests {
		if err := w.start(runner, request); err != nil {
			declined = append(declined, wire.Declined{Index: i, Message: err.Error()})
		}
	}
	return declined
}

func (w *Worker) start(runner *runner, request wire.RunRequest) error {
	if request.GlueType != wire.GlueBean {
		return fmt.Errorf("glue type %.40q is refused: this worker runs only registered handlers (BEAN), never source code", request.GlueType)
	}
	handler := w.handler(request.Handler)
	if handler == nil {
		return fmt.Errorf("this worker has no handler named %.200q", request.Handler)
	}
	return runner.accept(request, handler)
}

func act[M any](rw http.ResponseWriter, r *http.Request, do func(M) error) {
	message, err := wire.Read[M](rw, r, maxRequest)
	if err == nil {
		err = do(message)
	}
	wire.Reply(rw, err)
}

func look[M, P any](rw http.ResponseWriter, r *http.Request, find func(M) (P, error)) {
	var payload P
	message, err := wire.Read[M](rw, r, maxRequest)
	if err == nil {
		payload, err = find(message)
	}
	wire.ReplyWith(rw, payload, err)
}

func actOnList[M, P any](rw http.ResponseWriter, r *http.Request, limit int, do func([]M) P) {
	var payload P
	list, err := wire.ReadList[M](wire.Body(rw, r, maxRequest), limit)
	if err == nil {
		payload = do(list)
	}
	wire.ReplyWith(rw, payload, err)
}

package center

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/remote"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	maxRegistration = 16 << 10
	maxCallback     = 32 << 20 // a 2.x worker puts all that it has in one batch
	resultsAtOnce   = 1000
)

// Mount adds the endpoints that workers call to mux, under /api and under
// /xxl-job-admin/api. They check the worker tokens themselves.
func (c *Center) Mount(mux *http.ServeMux) {
	for _, prefix := range []string{"/", "/xxl-job-admin/"} {
		mux.Handle(path.Join(prefix, wire.PathRegister), c.endpoint(withRegistration(c.directory.register)))
		mux.Handle(path.Join(prefix, wire.PathDeregister), c.endpoint(withRegistration(c.directory.deregister)))
		mux.Handle(path.Join(prefix, wire.PathCallback), c.endpoint(c.callback))
	}
}

// A call is a request whose token is good for the apps that permit accepts.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	token  string
	permit func(app string) bool
}

func (c *Center) endpoint(serve func(context.Context, call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get(wire.TokenHeader)
		permit := c.directory.permit(token)
		var err error
		switch {
		case r.Method != http.MethodPost:
			err = errors.New("only POST is served")
		case permit == nil:
			err = wire.ErrToken
		default:
			ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
			defer cancel()
			if err = serve(ctx, call{w, r, token, permit}); err != nil && !errors.Is(err, jobs.ErrInvalid) {
				c.troubled.Store(time.Now().Unix())
				c.logger.Warn("cannot store what a worker sent", "path", r.URL.Path, "error", err)
				err = errors.New("the center cannot reach its database; try again")
			}
		}
		wire.Reply(w, err)
	}
}

func withRegistration(store func(context.Context, string, registration) error) func(context.Context, call) error {
	return func(ctx context.Context, in call) error {
		message, err := wire.Read[wire.Registration](in.w, in.r, maxRegistration)
		if err != nil {
			return invalid("request", err.Error())
		}
		if message.Group != wire.RegistryGroup {
			return invalid("registryGroup", "must be "+wire.RegistryGroup)
		}
		// Of Java workers, only those of release 3.5 name their app in a header.
		r := registration{Trigger: in.r.Header.Get(wire.AppHeader) != ""}
		if r.App, err = cleanAppName("registryKey", message.App); err != nil {
			return err
		}
		if !in.permit(r.App) {
			return invalid("registryKey", fmt.Sprintf("the access token is not that of app %q", r.App))
		}
		if r.Address, err = peer.CleanAddress(message.Address); err != nil {
			return invalid("registryValue", err.Error())
		}
		return store(ctx, in.token, r)
	}
}

// callback stores results. Unknown, repeated and foreign ones are acknowledged
// too, or the worker would send them for ever.
func (c *Center) callback(ctx context.Context, in call) error {
	var results []remote.Result
	var storeErr error
	store := func() error {
		_, storeErr = c.gateway.Complete(ctx, results...)
		results = nil
		return storeErr
	}
	err := wire.ReadResults(wire.Body(in.w, in.r, maxCallback), func(sent wire.Result) error {
		if sent.Code == 0 { // xxl-job's "no outcome yet"
			return nil
		}
		state, message := outcomeOf(sent)
		results = append(results, remote.Result{AttemptID: sent.RunID, Permit: in.permit, State: state, Message: message})
		if len(results) < resultsAtOnce {
			return nil
		}
		return store()
	})
	switch {
	case storeErr != nil:
		return storeErr
	case err != nil:
		return invalid("request", err.Error())
	}
	return store()
}

func outcomeOf(sent wire.Result) (jobs.State, string) {
	switch {
	case sent.Code == wire.CodeSuccess:
		return jobs.Succeeded, sent.Message
	case sent.Code == wire.CodeTimeout:
		return jobs.Failed, cmp.Or(sent.Message, "timed out")
	case sent.Reason == wire.ReasonCovered:
		return jobs.Canceled, sent.Message // a retry would kill the run that replaced it
	case sent.Reason == wire.ReasonStopped:
		return jobs.Interrupted, sent.Message
	default:
		return jobs.Failed, cmp.Or(sent.Message, fmt.Sprintf("the worker reported code %d", sent.Code))
	}
}

package center

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"time"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const maxRegistration = 16 << 10

// Mount adds the endpoints that workers call to mux, under /api and under
// /xxl-job-admin/api. They check the worker tokens themselves.
func (c *Center) Mount(mux *http.ServeMux) {
	for _, prefix := range []string{"/", "/xxl-job-admin/"} {
		mux.Handle(path.Join(prefix, wire.PathRegister), c.endpoint(withRegistration(c.directory.register)))
		mux.Handle(path.Join(prefix, wire.PathDeregister), c.endpoint(withRegistration(c.directory.deregister)))
		mux.Handle(path.Join(prefix, wire.PathDraining), c.endpoint(withRegistration(c.directory.noteStopping)))
		mux.Handle(path.Join(prefix, wire.PathCallback), c.endpoint(c.callback))
	}
}

// A call is a request from a worker. permit says which apps its token may act for.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	token  string
	permit func(app string) bool
}

func (in call) host() string {
	host, _, _ := net.SplitHostPort(in.r.RemoteAddr) // empty if the address is of another kind
	return host
}

func (c *Center) endpoint(serve func(context.Context, call) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get(wire.TokenHeader)
		in := call{w, r, token, c.directory.permit(token)}
		switch {
		case r.Method != http.MethodPost:
			wire.Reply(w, errors.New("only POST is served"))
		case in.permit == nil:
			claimed, _ := wire.Read[wire.Registration](w, r, maxRegistration) // only for the log; empty if the call is not a registration
			c.refuse(in, wire.ErrToken, claimed)
		default:
			c.answer(in, serve)
		}
	}
}

func (c *Center) answer(in call, serve func(context.Context, call) error) {
	ctx, cancel := context.WithTimeout(in.r.Context(), time.Minute)
	defer cancel()
	switch err := serve(ctx, in); {
	case err == nil:
		wire.Reply(in.w, nil)
	case errors.Is(err, jobs.ErrInvalid):
		c.refuse(in, err, wire.Registration{})
	default:
		c.noteTrouble()
		c.complaints.add("cannot store what a worker sent", in.r.URL.Path, "path", in.r.URL.Path, "error", err)
		wire.Reply(in.w, errors.New("the center cannot reach its database; try again"))
	}
}

// refuse turns a call away, and logs that here: a Java worker's own log hardly shows
// it.
func (c *Center) refuse(in call, err error, claimed wire.Registration) {
	c.refused.Add(1)
	app := fmt.Sprintf("%.200s", claimed.App)
	c.complaints.add("refused a worker's call", in.host()+" "+app, "error", err, "from", in.host(), "app", app, "path", in.r.URL.Path)
	wire.Reply(in.w, err)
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
		r := registration{UsesTriggerPath: in.r.Header.Get(wire.AppHeader) != "", Go: message.Go}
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

package console

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

// Limits of one request.
const (
	maxAnonymousBody = 16 << 10
	maxFormBody      = 2 << 20
	requestTimeout   = 2 * time.Minute
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// The names of these users have a blank, which no stored user's can have.
var (
	tokenUser  = User{Name: "API token", Role: Admin}
	systemUser = User{Name: "the system", Role: Admin}
)

var crossOrigin = http.NewCrossOriginProtection()

// request is one call to a route, by a user who may make it.
type request struct {
	actor
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	params []string // the query parameters that an API route takes
	id     int64    // of the run that the path names
}

// ServeHTTP implements [http.Handler].
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	c.mux.ServeHTTP(w, r)
}

func (c *Console) serve(w http.ResponseWriter, r *http.Request, route route, params []string) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	q := &request{actor: c.as(User{}, address), ctx: ctx, w: w, r: r.WithContext(ctx), params: params}

	err := cmp.Or(q.admit(route.role), q.readID())
	if err == nil {
		err = route.handle(q)
	}
	if err != nil {
		q.fail(err)
	}
}

// admit finds out who is asking, and refuses what that user may not ask.
func (q *request) admit(role Role) (err error) {
	if crossOrigin.Check(q.r) != nil {
		return refusal{http.StatusForbidden, "this request came from another site"}
	}
	limit := int64(maxAnonymousBody)
	if role != anyone {
		if q.user, err = q.identify(); err != nil {
			return err
		}
		if !q.user.Is(role) {
			return refusal{http.StatusForbidden, "this needs the role " + string(role)}
		}
		limit = maxFormBody
		if q.isAPI() && q.user.Is(Operator) {
			limit = document.MaxSize
		}
	}
	if q.r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	q.r.Body = http.MaxBytesReader(q.w, q.r.Body, limit)
	if q.isAPI() {
		return nil
	}
	return malformed(q.r.ParseForm())
}

func (q *request) identify() (User, error) {
	scheme, token, _ := strings.Cut(q.r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	hasToken := q.isAPI() && strings.EqualFold(scheme, "Bearer") && token != ""
	if hasToken && q.isAdminToken != nil && q.isAdminToken(q.ctx, token) {
		return tokenUser, nil
	}
	if q.authenticate != nil {
		if user, ok := q.authenticate(q.r); ok {
			return user, nil
		}
		return User{}, account.ErrNoSession
	}
	if hasToken {
		return User{}, refusal{http.StatusUnauthorized, "the token is wrong"}
	}
	if session := q.cookie(sessionCookie); session != "" {
		return q.accounts.Session(q.ctx, session)
	}
	return User{}, account.ErrNoSession
}

func (q *request) isAPI() bool { return strings.HasPrefix(q.r.URL.Path, q.prefix+"/api/") }

// name is the {name} of the route's pattern.
func (q *request) name() string { return q.r.PathValue("name") }

// readID reads the {id} of the route's pattern, if it has one.
func (q *request) readID() (err error) {
	if text := q.r.PathValue("id"); text != "" {
		if q.id, err = strconv.ParseInt(text, 10, 64); err != nil {
			return refusal{http.StatusNotFound, "there is no such run: an id is a number"}
		}
	}
	return nil
}

func (q *request) fail(err error) {
	f := explain(err)
	if f.status == http.StatusInternalServerError {
		q.logFailure(err)
	}
	if !q.isAPI() {
		q.failPage(f)
		return
	}
	if f.status == http.StatusUnauthorized {
		q.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	q.writeJSON(f.status, f)
}

func (q *request) logFailure(err error) {
	if left := errors.Is(q.ctx.Err(), context.Canceled); !left {
		q.logger.ErrorContext(q.ctx, "console request failed", "route", q.r.Pattern, "error", err)
	}
}

// Package web has what the pages and the API share of HTTP: who is asking,
// whether they may, and what they sent.
package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/document"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

// Limits of one request.
const (
	maxAnonymousBody = 16 << 10
	maxFormBody      = 2 << 20
	requestTimeout   = 2 * time.Minute
)

// Anyone is the role of the few routes that need no login.
const Anyone account.Role = "anyone"

var crossOrigin = http.NewCrossOriginProtection()

// Site is a console's settings.
type Site struct {
	Service        *ops.Service
	Prefix         string // of every path, with no slash at its end
	TrustedProxies []netip.Prefix
	IsAdminToken   func(ctx context.Context, token string) bool
	Authenticate   func(*http.Request) (account.User, bool)
}

// OwnsLogin reports whether the users are the console's own, and not the program's.
func (s *Site) OwnsLogin() bool { return s.Authenticate == nil }

// Route is the only way to reach a handler, so each has a role.
type Route struct {
	Method, Path string   // as for http.ServeMux, without the site's prefix
	Params       []string // the query parameters that a call of the API takes
	API          bool
	Role         account.Role
	Handle       func(*Request) error
	Fail         func(*Request, ops.Failure)
}

// Request is one call to a route, by a user who may make it.
type Request struct {
	*Site
	ops.Actor
	Ctx   context.Context
	W     http.ResponseWriter
	R     *http.Request
	ID    int64 // of the run that the path names
	route Route
}

// Handler serves a route to those who have its role.
func (s *Site) Handler(route Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if r.Method != http.MethodGet && !route.API {
			// A browser that leaves, as at a second click, must not cut an action short.
			ctx = context.WithoutCancel(ctx)
		}
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		actor := ops.Actor{Service: s.Service, Address: s.clientAddress(r)}
		q := &Request{Site: s, Actor: actor, Ctx: ctx, W: w, R: r.WithContext(ctx), route: route}

		err := cmp.Or(q.admit(route.Role), q.readID())
		if err == nil {
			err = route.Handle(q)
		}
		if err != nil {
			route.Fail(q, q.Explain(err))
		}
	}
}

// admit finds out who is asking, and refuses what that user may not ask.
func (q *Request) admit(role account.Role) (err error) {
	if crossOrigin.Check(q.R) != nil {
		return ops.Refuse(http.StatusForbidden, "this request came from another site")
	}
	limit := int64(maxAnonymousBody)
	if role != Anyone {
		if q.User, err = q.identify(); err != nil {
			return err
		}
		if !q.User.Is(role) {
			return ops.Refuse(http.StatusForbidden, "this needs the role "+string(role))
		}
		limit = maxFormBody
		if q.route.API && q.User.Is(account.Operator) {
			limit = document.MaxSize
		}
	}
	if q.R.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	q.R.Body = http.MaxBytesReader(q.W, q.R.Body, limit)
	if q.route.API {
		return nil
	}
	if strings.HasPrefix(q.R.Header.Get("Content-Type"), "multipart/") {
		return ops.Malformed(q.R.ParseMultipartForm(limit))
	}
	return ops.Malformed(q.R.ParseForm())
}

func (q *Request) identify() (account.User, error) {
	scheme, token, _ := strings.Cut(q.R.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	hasToken := q.route.API && strings.EqualFold(scheme, "Bearer") && token != ""
	if hasToken && q.IsAdminToken != nil && q.IsAdminToken(q.Ctx, token) {
		return ops.TokenUser, nil
	}
	if q.Authenticate != nil {
		if user, ok := q.Authenticate(q.R); ok {
			return user, nil
		}
		return account.User{}, account.ErrNoSession
	}
	if hasToken {
		return account.User{}, ops.Refuse(http.StatusUnauthorized, "the token is wrong")
	}
	return q.SessionUser()
}

// Name is the {name} of the route's pattern.
func (q *Request) Name() string { return q.R.PathValue("name") }

// readID reads the {id} of the route's pattern, if it has one.
func (q *Request) readID() (err error) {
	if text := q.R.PathValue("id"); text != "" {
		if q.ID, err = strconv.ParseInt(text, 10, 64); err != nil {
			return ops.Refuse(http.StatusNotFound, "there is no such run: an id is a number")
		}
	}
	return nil
}

// Explain is [ops.Explain], and logs the errors that a user is not shown.
func (q *Request) Explain(err error) ops.Failure {
	failure := ops.Explain(err)
	left := errors.Is(q.Ctx.Err(), context.Canceled)
	if failure.Status == http.StatusInternalServerError && !left {
		q.Logger.ErrorContext(q.Ctx, "console request failed", "route", q.R.Pattern, "error", err)
	}
	return failure
}

package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/netip"
	"path"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

// User is someone who is signed in. It has the fields Name, Role, and either
// AllApps or Apps, the apps whose jobs the user sees. In Apps, "" stands for
// jobs that have no app. An [Admin] sees all; the zero User may do nothing.
type User = account.User

// Role says what a user may do.
type Role = account.Role

// Each role may do all that the one before it may.
const (
	Viewer   = account.Viewer   // reads jobs, runs and logs
	Operator = account.Operator // changes and runs jobs, and cancels runs
	Admin    = account.Admin    // manages apps, tokens and users, and reads the audit trail
)

// Console is the [http.Handler] for the pages and the JSON API.
type Console struct {
	site   web.Site
	center *center.Center
	logger *slog.Logger
	mux    *http.ServeMux
}

// Option configures a [Console].
type Option func(*Console)

// WithCenter adds what remote workers bring: apps, their tokens, and the logs of runs.
func WithCenter(remote *center.Center) Option {
	return func(c *Console) { c.center = remote }
}

// WithPrefix serves the console under a path such as "/ops". Mount it there as
// it is, without [http.StripPrefix].
func WithPrefix(prefix string) Option {
	return func(c *Console) { c.site.Prefix = strings.TrimSuffix(path.Join("/", prefix), "/") }
}

// WithTrustedProxies names the reverse proxies in front of the console. For a
// request from one of them, the login limits and the audit trail take the
// client's address from X-Forwarded-For, which the proxy must set or add to.
func WithTrustedProxies(proxies ...netip.Prefix) Option {
	return func(c *Console) { c.site.TrustedProxies = append(c.site.TrustedProxies, proxies...) }
}

// WithLogger sets where failures and refused logins go. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(c *Console) { c.logger = logger }
}

// WithAdminToken lets API calls that carry this bearer token act as an
// administrator. An empty token lets nobody in.
func WithAdminToken(token string) Option {
	want := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return WithTokenCheck(func(_ context.Context, given string) bool {
		got := sha256.Sum256([]byte(given))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	})
}

// WithTokenCheck is [WithAdminToken] for a program that checks tokens itself.
// isAdmin is never given an empty one.
func WithTokenCheck(isAdmin func(ctx context.Context, token string) bool) Option {
	return func(c *Console) { c.site.IsAdminToken = isAdmin }
}

// WithAuthenticator replaces the console's own login and users with those of
// the program. A request for which it returns false is refused.
func WithAuthenticator(authenticate func(*http.Request) (User, bool)) Option {
	return func(c *Console) { c.site.Authenticate = authenticate }
}

// New returns a console for the scheduler. Nobody can use it until there is a
// user ([Console.EnsureAdmin]), a token or an authenticator.
func New(s *jobs.Scheduler, opts ...Option) *Console {
	c := &Console{mux: http.NewServeMux()}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	c.site.Service = ops.New(s, c.center, cmp.Or(c.logger, slog.Default()))
	c.mount()
	return c
}

// EnsureAdmin creates the user "admin" if the store has no users, and returns
// its password, which is stored only as a hash. Otherwise it returns "".
func (c *Console) EnsureAdmin(ctx context.Context) (password string, err error) {
	return c.site.Service.EnsureAdmin(ctx)
}

// ResetPassword gives a user a new random password, which ends the user's
// sessions and any lockout. The user "admin" is made an administrator again if
// it was demoted or deleted.
func (c *Console) ResetPassword(ctx context.Context, name string) (password string, err error) {
	return c.site.Service.ResetPassword(ctx, name)
}

// Status is the one word that the console shows for a job: the first that
// applies of "paused", "failing", "running", "idle" (no time is planned) and "active".
func Status(job jobs.JobInfo) string { return ops.Status(job) }

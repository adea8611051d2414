package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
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
	scheduler    *jobs.Scheduler
	accounts     *account.Accounts
	center       *center.Center
	prefix       string
	logger       *slog.Logger
	isAdminToken func(ctx context.Context, token string) bool
	authenticate func(*http.Request) (User, bool)
	mux          *http.ServeMux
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
	return func(c *Console) { c.prefix = strings.TrimSuffix(path.Join("/", prefix), "/") }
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
	return func(c *Console) { c.isAdminToken = isAdmin }
}

// WithAuthenticator replaces the console's own login and users with those of
// the program. A request for which it returns false is refused.
func WithAuthenticator(authenticate func(*http.Request) (User, bool)) Option {
	return func(c *Console) { c.authenticate = authenticate }
}

// New returns a console for the scheduler. Nobody can use it until there is a
// user ([Console.EnsureAdmin]), a token or an authenticator.
func New(s *jobs.Scheduler, opts ...Option) *Console {
	c := &Console{scheduler: s, accounts: account.New(s), mux: http.NewServeMux()}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	c.logger = cmp.Or(c.logger, slog.Default())
	c.mount()
	return c
}

// EnsureAdmin creates the user "admin" if the store has no users, and returns
// its password, which is stored only as a hash. Otherwise it returns "".
func (c *Console) EnsureAdmin(ctx context.Context) (password string, err error) {
	if users, err := c.accounts.List(ctx); err != nil || len(users) > 0 {
		return "", err
	}
	password, err = c.createAdmin(ctx)
	if errors.Is(err, jobs.ErrConflict) {
		return "", nil // another center was first
	}
	return password, err
}

// ResetPassword gives a user a new random password, and ends the user's
// sessions. The user "admin" is created again if it was deleted.
func (c *Console) ResetPassword(ctx context.Context, name string) (password string, err error) {
	name, password = account.Canonical(name), account.NewPassword()
	err = c.accounts.SetPassword(ctx, name, password)
	if errors.Is(err, jobs.ErrNotFound) && name == account.FirstAdmin {
		return c.createAdmin(ctx)
	}
	if err != nil {
		return "", err
	}
	c.as(systemUser, "").record(ctx, "reset password", name, "")
	return password, nil
}

func (c *Console) createAdmin(ctx context.Context) (password string, err error) {
	password = account.NewPassword()
	if _, err := c.as(systemUser, "").createUser(ctx, User{Name: account.FirstAdmin, Role: Admin}, password); err != nil {
		return "", err
	}
	return password, nil
}

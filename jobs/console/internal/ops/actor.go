// Package ops has the operations that the pages and the API share. It alone
// holds the scheduler and the center, so it alone decides what a user may see.
package ops

import (
	"context"
	"log/slog"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

// The names of these users have a blank, which no stored user's can have.
var (
	TokenUser  = account.User{Name: "API token", Role: account.Admin}
	systemUser = account.User{Name: "the system", Role: account.Admin}
)

// Service is what the operations work on.
type Service struct {
	scheduler *jobs.Scheduler
	accounts  *account.Accounts
	center    *center.Center // nil without remote workers
	Logger    *slog.Logger
}

// New returns the operations on a scheduler and, unless it is nil, a center.
func New(scheduler *jobs.Scheduler, remote *center.Center, logger *slog.Logger) *Service {
	return &Service{scheduler, account.New(scheduler), remote, logger}
}

// Now is the scheduler's time.
func (s *Service) Now() time.Time { return s.scheduler.Now() }

// HasCenter reports whether there are apps, workers and logs.
func (s *Service) HasCenter() bool { return s.center != nil }

// Actor does operations on behalf of one user. Routes check the user's role;
// operations keep to the user's apps, and record each change in the audit
// trail. What is outside those apps is "not found".
type Actor struct {
	*Service
	User    account.User
	Address string // on the network
}

// changeShared changes something that all apps share, such as a calendar, and records that.
// It refuses a user who has only some apps.
func (a Actor) changeShared(ctx context.Context, kind, name, action string, change func(context.Context, string) error) error {
	if err := a.mustSeeAll(kind); err != nil {
		return err
	}
	return a.recordIfDone(ctx, change(ctx, name), action, name, "")
}

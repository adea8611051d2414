package ops

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

func (a Actor) CreateUser(ctx context.Context, user account.User, password string) (account.User, error) {
	user, err := a.accounts.Create(ctx, user, password)
	return user, a.recordIfDone(ctx, err, "created user", user.Name, access(user))
}

func (a Actor) UpdateUser(ctx context.Context, user account.User, password string) (account.User, error) {
	if a.isSelf(user.Name) && user.Role != account.Admin {
		return account.User{}, &jobs.FieldError{Field: "role", Problem: "only another administrator can change yours"}
	}
	user, err := a.accounts.Update(ctx, user, password)
	detail := access(user)
	if password != "" {
		detail += "; new password"
	}
	return user, a.recordIfDone(ctx, err, "updated user", user.Name, detail)
}

func (a Actor) DeleteUser(ctx context.Context, name string) error {
	if a.isSelf(name) {
		return Refuse(http.StatusConflict, "only another administrator can delete you")
	}
	return a.recordIfDone(ctx, a.accounts.Delete(ctx, name), "deleted user", account.Canonical(name), "")
}

func (a Actor) ChangeOwnPassword(ctx context.Context, current, password string) error {
	if err := a.accounts.Verify(ctx, a.User.Name, current, a.Address); err != nil {
		return err
	}
	return a.recordIfDone(ctx, a.accounts.SetPassword(ctx, a.User.Name, password), "changed password", a.User.Name, "")
}

func (a Actor) isSelf(name string) bool { return account.Canonical(name) == a.User.Name }

// access describes what a user may do.
func access(user account.User) string { return fmt.Sprintf("%s for %s", user.Role, AppsOf(user)) }

func AppsOf(user account.User) string {
	if user.SeesAll() {
		return "all apps"
	}
	names := make([]string, len(user.Apps))
	for i, app := range user.Apps {
		if names[i] = app; app == "" {
			names[i] = "jobs with no app"
		}
	}
	return strings.Join(names, ", ")
}

// Users lists the console's own users, by name.
func (a Actor) Users(ctx context.Context) ([]account.User, error) { return a.accounts.List(ctx) }

// GetUser returns one of the console's own users, with the stamps that a form needs to edit it.
func (a Actor) GetUser(ctx context.Context, name string) (account.User, account.Stamps, error) {
	return a.accounts.Get(ctx, name)
}

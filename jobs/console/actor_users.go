package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

func (a actor) createUser(ctx context.Context, user User, password string) (User, error) {
	user, err := a.accounts.Create(ctx, user, password)
	return user, a.recordIfDone(ctx, err, "created user", user.Name, access(user))
}

func (a actor) updateUser(ctx context.Context, user User, password string) (User, error) {
	if a.isSelf(user.Name) && user.Role != Admin {
		return User{}, &jobs.FieldError{Field: "role", Problem: "only another administrator can change yours"}
	}
	user, err := a.accounts.Update(ctx, user, password)
	detail := access(user)
	if password != "" {
		detail += "; new password"
	}
	return user, a.recordIfDone(ctx, err, "updated user", user.Name, detail)
}

func (a actor) deleteUser(ctx context.Context, name string) error {
	if a.isSelf(name) {
		return refusal{http.StatusConflict, "only another administrator can delete you"}
	}
	return a.recordIfDone(ctx, a.accounts.Delete(ctx, name), "deleted user", account.Canonical(name), "")
}

func (a actor) changeOwnPassword(ctx context.Context, current, password string) error {
	if err := a.accounts.Verify(ctx, a.user.Name, current, a.address); err != nil {
		return err
	}
	return a.recordIfDone(ctx, a.accounts.SetPassword(ctx, a.user.Name, password), "changed password", a.user.Name, "")
}

func (a actor) isSelf(name string) bool { return account.Canonical(name) == a.user.Name }

// access describes what a user may do.
func access(user User) string { return fmt.Sprintf("%s for %s", user.Role, appsOf(user)) }

func appsOf(user User) string {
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

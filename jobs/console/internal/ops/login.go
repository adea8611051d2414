package ops

import (
	"context"
	"errors"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

// SignIn checks a password, and returns the token of a new session.
func (a Actor) SignIn(ctx context.Context, name, password string) (token string, err error) {
	token, err = a.accounts.SignIn(ctx, name, password, a.Address)
	if errors.Is(err, account.ErrWrongPassword) {
		// The name stays out of the log: passwords get typed there.
		a.Logger.WarnContext(ctx, "console login refused", "address", a.Address)
	}
	a.User.Name = account.Canonical(name)
	return token, a.recordIfDone(ctx, err, "signed in", "", "")
}

// SignOut ends a session, and reports whether the store had it.
func (s *Service) SignOut(ctx context.Context, token string) (found bool, err error) {
	return s.accounts.SignOut(ctx, token)
}

// Session returns the user of a session.
func (s *Service) Session(ctx context.Context, token string) (account.User, error) {
	return s.accounts.Session(ctx, token)
}

// EnsureAdmin creates the user "admin" if the store has no users, and returns
// its password, which is stored only as a hash. Otherwise it returns "".
func (s *Service) EnsureAdmin(ctx context.Context) (password string, err error) {
	if users, err := s.accounts.List(ctx); err != nil || len(users) > 0 {
		return "", err
	}
	password, err = s.createAdmin(ctx)
	if errors.Is(err, jobs.ErrConflict) {
		return "", nil // another center was first
	}
	return password, err
}

// ResetPassword gives a user a new random password, and ends the user's
// sessions. The user "admin" is made an administrator again, or created again.
func (s *Service) ResetPassword(ctx context.Context, name string) (password string, err error) {
	name, password = account.Canonical(name), account.NewPassword()
	if name == account.FirstAdmin {
		_, err = s.accounts.Update(ctx, account.User{Name: name, Role: account.Admin}, password)
	} else {
		err = s.accounts.SetPassword(ctx, name, password)
	}
	if errors.Is(err, jobs.ErrNotFound) && name == account.FirstAdmin {
		return s.createAdmin(ctx)
	}
	if err != nil {
		return "", err
	}
	s.system().record(ctx, "reset password", name, "")
	return password, nil
}

func (s *Service) createAdmin(ctx context.Context) (password string, err error) {
	password = account.NewPassword()
	if _, err := s.system().CreateUser(ctx, account.User{Name: account.FirstAdmin, Role: account.Admin}, password); err != nil {
		return "", err
	}
	return password, nil
}

func (s *Service) system() Actor { return Actor{Service: s, User: systemUser} }

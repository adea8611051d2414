// Package account keeps the console's users and their sessions. Both live in
// the scheduler's store, so every center on one database knows them.
package account

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/lock"
	"github.com/punctual/punctual/jobs/internal/records"
)

// Role says what a user may do.
type Role string

// Each role may do all that the one before it may.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

var roles = []Role{Viewer, Operator, Admin}

// User is someone who is signed in.
type User struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// AllApps or Apps say whose jobs the user sees. The app "" stands for jobs
	// that have none. An administrator sees all.
	AllApps bool     `json:"allApps"`
	Apps    []string `json:"apps,omitempty"`
}

// Is reports whether the user has the given role or a higher one.
func (u User) Is(role Role) bool {
	needed := slices.Index(roles, role)
	return needed >= 0 && slices.Index(roles, u.Role) >= needed
}

// SeesAll reports whether the user is free of any limit to chosen apps.
func (u User) SeesAll() bool { return u.AllApps || u.Role == Admin }

// Sees reports whether the app is one of the user's.
func (u User) Sees(app string) bool { return u.SeesAll() || slices.Contains(u.Apps, app) }

// FirstAdmin is the name of the user who is created on the first start.
const FirstAdmin = "admin"

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@+-]{0,63}$`)

// Canonical returns the one spelling of a user's name.
func Canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// stored is a user as the store holds it.
type stored struct {
	User
	Password passwordHash `json:"password"`
	Identity string       `json:"identity,omitempty"` // see Stamps
	version  int64
}

// Accounts are the users and sessions of one store.
type Accounts struct {
	scheduler       *jobs.Scheduler
	users, sessions records.Table
	throttle        throttle
}

// New returns the accounts in the scheduler's store.
func New(s *jobs.Scheduler) *Accounts {
	return &Accounts{scheduler: s, users: records.In(s, "console.users"), sessions: records.In(s, "console.sessions")}
}

// Stamps let a form notice the changes to a user that it cannot show.
type Stamps struct {
	Identity string // differs for a later user of the same name
	Password string // differs after each new password, and tells nothing about it
}

// Get returns one user with the user's stamps, or [jobs.ErrNotFound].
func (a *Accounts) Get(ctx context.Context, name string) (User, Stamps, error) {
	s, err := a.load(ctx, name)
	return s.User, Stamps{s.Identity, fmt.Sprintf("%.8x", sha256.Sum256(s.Password.Salt))}, err
}

// List returns all users, by name.
func (a *Accounts) List(ctx context.Context) ([]User, error) {
	users := []User{}
	for query := (records.Query{Limit: jobs.MaxPage}); ; {
		stored, err := a.users.List(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, record := range stored {
			var user User
			if err := json.Unmarshal(record.Value, &user); err != nil {
				return nil, err
			}
			users = append(users, user)
			query.After = record.Key
		}
		if len(stored) < query.Limit {
			return users, nil
		}
	}
}

// Create adds a user, or fails with [jobs.ErrConflict] if the name is taken.
func (a *Accounts) Create(ctx context.Context, user User, password string) (User, error) {
	created, err := a.save(ctx, stored{User: user, Identity: rand.Text()}, password)
	if errors.Is(err, jobs.ErrConflict) {
		err = fmt.Errorf("%w: there is already a user named %q", jobs.ErrConflict, created.Name)
	}
	return created, err
}

// Update changes a user's role and apps. A password that is not empty replaces
// the old one and ends the user's sessions.
func (a *Accounts) Update(ctx context.Context, user User, password string) (updated User, err error) {
	err = a.change(ctx, user.Name, Role(Canonical(string(user.Role))), func(ctx context.Context, s stored) (err error) {
		s.User = user
		updated, err = a.save(ctx, s, password)
		return err
	})
	return updated, err
}

// SetPassword replaces a user's password, which ends the user's sessions.
func (a *Accounts) SetPassword(ctx context.Context, name, password string) error {
	if err := checkPassword(password); err != nil {
		return err
	}
	s, err := a.load(ctx, name)
	if err == nil {
		_, err = a.save(ctx, s, password)
	}
	return err
}

// Delete removes a user, which ends the user's sessions.
func (a *Accounts) Delete(ctx context.Context, name string) error {
	return a.change(ctx, name, "", func(ctx context.Context, s stored) error { return a.users.Delete(ctx, s.Name) })
}

// ErrLastAdmin refuses a change after which nobody could manage users.
var ErrLastAdmin = errors.New("this is the last administrator: make another user one first")

// change calls apply to update or delete a user. role is the role that the user will then
// have, or "" if deleted. It refuses to leave no administrator. It holds a lock, so that two
// administrators cannot remove each other at the same time.
func (a *Accounts) change(ctx context.Context, name string, role Role, apply func(context.Context, stored) error) error {
	return lock.Hold(ctx, a.scheduler, "roles", func(ctx context.Context) error {
		s, err := a.load(ctx, name)
		if err != nil {
			return err
		}
		if s.Role == Admin && role != Admin {
			users, err := a.List(ctx)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(users, func(other User) bool { return other.Role == Admin && other.Name != s.Name }) {
				return ErrLastAdmin
			}
		}
		return apply(ctx, s)
	})
}

func (a *Accounts) load(ctx context.Context, name string) (stored, error) {
	name = Canonical(name)
	record, err := records.Record{}, jobs.ErrNotFound
	if validName.MatchString(name) {
		record, err = a.users.Get(ctx, name)
	}
	if errors.Is(err, jobs.ErrNotFound) {
		return stored{}, fmt.Errorf("user %.64q: %w", name, jobs.ErrNotFound)
	}
	if err != nil {
		return stored{}, err
	}
	s := stored{version: record.Version}
	return s, json.Unmarshal(record.Value, &s)
}

func (a *Accounts) save(ctx context.Context, s stored, password string) (User, error) {
	s.Name, s.Role = Canonical(s.Name), Role(Canonical(string(s.Role)))
	s.Apps = slices.Compact(slices.Sorted(slices.Values(s.Apps)))
	err := check(s.User)
	if s.SeesAll() {
		s.AllApps, s.Apps = true, nil
	}
	if isNew := s.version == 0; isNew || password != "" {
		if err = errors.Join(err, checkPassword(password)); err == nil {
			s.Password, err = hashPassword(ctx, password)
		}
	}
	if err != nil {
		return s.User, err
	}
	value, err := json.Marshal(s)
	if err == nil {
		_, err = a.users.Put(ctx, records.Record{Key: s.Name, Value: value, Version: s.version})
	}
	return s.User, err
}

func check(user User) error {
	var problems []error
	refuse := func(field, problem string) {
		problems = append(problems, &jobs.FieldError{Field: field, Problem: problem})
	}
	if !validName.MatchString(user.Name) {
		refuse("name", "must be 1 to 64 letters, digits or . _ @ + -, starting with a letter or digit")
	}
	if !user.Is(Viewer) {
		refuse("role", "must be viewer, operator or admin")
	}
	switch {
	case len(user.Apps) > jobs.MaxPage:
		refuse("apps", fmt.Sprintf("must be at most %d", jobs.MaxPage))
	case user.SeesAll() && len(user.Apps) > 0:
		refuse("apps", "must be empty for an administrator or a user with all apps")
	case !user.SeesAll() && len(user.Apps) == 0:
		refuse("apps", "choose at least one app, or all apps")
	}
	return errors.Join(problems...)
}

func checkPassword(password string) error {
	if n := utf8.RuneCountInString(strings.TrimSpace(password)); n < MinPassword || n > MaxPassword {
		return &jobs.FieldError{Field: "password", Problem: fmt.Sprintf("must have %d to %d characters", MinPassword, MaxPassword)}
	}
	return nil
}

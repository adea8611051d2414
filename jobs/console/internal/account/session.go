package account

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

// SessionLife is how long a login lasts.
const SessionLife = 7 * 24 * time.Hour

// Why a login or a session is refused.
var (
	ErrWrongPassword = errors.New("wrong name or password")
	ErrThrottled     = errors.New("too many failed attempts: try again in five minutes")
	ErrNoSession     = errors.New("not signed in")
)

type session struct {
	User string `json:"user"`
	// Salt ties the session to one password, so that a new password ends it.
	Salt []byte `json:"salt"`
}

// sessionKey is a hash, so that a copy of the database signs nobody in.
func sessionKey(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Verify checks a password that was sent from the given network address.
func (a *Accounts) Verify(ctx context.Context, name, password, address string) error {
	_, err := a.verify(ctx, name, password, address)
	return err
}

func (a *Accounts) verify(ctx context.Context, name, password, address string) (_ stored, err error) {
	s, err := a.load(ctx, name)
	unknown := errors.Is(err, jobs.ErrNotFound)
	if err != nil && !unknown {
		return stored{}, err
	}
	// Guesses count against one password, so that a new one ends a lockout.
	refund, ok := a.throttle.take(a.scheduler.Now(), Canonical(name)+"\n"+string(s.Password.Salt), address)
	if !ok {
		return stored{}, ErrThrottled
	}
	defer func() {
		if !errors.Is(err, ErrWrongPassword) {
			refund()
		}
	}()

	if unknown {
		s.Password = unmatchable() // takes as long to refuse as a real user's
	}
	matches, err := s.Password.matches(ctx, password)
	if err == nil && !matches {
		err = ErrWrongPassword
	}
	return s, err
}

// SignIn checks a password as Verify does, and returns the token of a new session.
func (a *Accounts) SignIn(ctx context.Context, name, password, address string) (token string, err error) {
	s, err := a.verify(ctx, name, password, address)
	if err != nil {
		return "", err
	}
	value, err := json.Marshal(session{User: s.Name, Salt: s.Password.Salt})
	if err != nil {
		return "", err
	}
	token = rand.Text()
	return token, a.sessions.Set(ctx, records.Record{Key: sessionKey(token), Value: value, Expires: a.scheduler.Now().Add(SessionLife)})
}

// SignOut ends a session, and reports whether the store had it.
func (a *Accounts) SignOut(ctx context.Context, token string) (found bool, err error) {
	if _, err := a.sessions.Get(ctx, sessionKey(token)); errors.Is(err, jobs.ErrNotFound) {
		return false, nil
	}
	return true, a.sessions.Delete(ctx, sessionKey(token))
}

// Session returns a session's user, with the role that the user has now.
func (a *Accounts) Session(ctx context.Context, token string) (User, error) {
	var (
		found session
		s     stored
	)
	record, err := a.sessions.Get(ctx, sessionKey(token))
	if err == nil {
		err = json.Unmarshal(record.Value, &found)
	}
	if err == nil {
		s, err = a.load(ctx, found.User)
	}
	if errors.Is(err, jobs.ErrNotFound) || err == nil && !bytes.Equal(found.Salt, s.Password.Salt) {
		return User{}, ErrNoSession
	}
	return s.User, err
}

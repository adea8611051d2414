package account_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/internal/records"
	"github.com/punctual/punctual/jobs/sqlstore"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

const password = "correct horse 电池"

var alice = account.User{Name: "alice", Role: account.Operator, Apps: []string{"billing"}}

func setup(t *testing.T) (*account.Accounts, *jobs.Scheduler, *fakeclock.Clock) {
	t.Parallel()
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	clock := fakeclock.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	scheduler := jobs.NewScheduler(store, jobs.WithClock(clock))
	accounts := account.New(scheduler)
	_, err = accounts.Create(t.Context(), alice, password)
	require.NoError(t, err)
	return accounts, scheduler, clock
}

func signIn(t *testing.T, accounts *account.Accounts) string {
	token, err := accounts.SignIn(t.Context(), " Alice ", password+"\n", "here")
	require.NoError(t, err)
	return token
}

func TestASessionHoldsAtAnotherCenterAndFollowsTheRole(t *testing.T) {
	accounts, scheduler, _ := setup(t)
	token, other := signIn(t, accounts), account.New(scheduler)
	user, err := other.Session(t.Context(), token)
	require.NoError(t, err)
	assert.Equal(t, alice, user)

	_, err = accounts.Update(t.Context(), account.User{Name: "alice", Role: account.Viewer, AllApps: true}, "")
	require.NoError(t, err)
	user, err = other.Session(t.Context(), token)
	require.NoError(t, err)
	assert.False(t, user.Is(account.Operator))
}

func TestWhatEndsASession(t *testing.T) {
	accounts, _, clock := setup(t)
	ctx := t.Context()
	for name, end := range map[string]func(token string){
		"signing out": func(token string) {
			_, err := accounts.SignOut(ctx, token)
			require.NoError(t, err)
		},
		"a new password": func(string) { require.NoError(t, accounts.SetPassword(ctx, "alice", password)) },
		"a week":         func(string) { clock.Advance(account.SessionLife + time.Second) },
		"a new user of the same name": func(string) {
			require.NoError(t, accounts.Delete(ctx, "alice"))
			_, err := accounts.Create(ctx, alice, password)
			require.NoError(t, err)
		},
	} {
		token := signIn(t, accounts)
		end(token)
		_, err := accounts.Session(ctx, token)
		assert.ErrorIs(t, err, account.ErrNoSession, name)
	}
}

func TestTheStoreHoldsNoSecret(t *testing.T) {
	accounts, scheduler, _ := setup(t)
	token := signIn(t, accounts)
	for _, namespace := range []string{"console.users", "console.sessions"} {
		stored, err := records.In(scheduler, namespace).List(t.Context(), records.Query{})
		require.NoError(t, err)
		require.Len(t, stored, 1)
		assert.NotContains(t, stored[0].Key+string(stored[0].Value), token)
		assert.NotContains(t, string(stored[0].Value), "horse")
	}
}

func TestGuessingIsThrottledEvenInParallel(t *testing.T) {
	accounts, _, clock := setup(t)
	for _, name := range []string{"alice", "nobody"} {
		var checked atomic.Int32
		var guesses sync.WaitGroup
		for range 20 {
			guesses.Go(func() {
				if err := accounts.Verify(t.Context(), name, "a wrong guess", "there"); err == account.ErrWrongPassword { //nolint:errorlint // it must say no more
					checked.Add(1)
				}
			})
		}
		guesses.Wait()
		assert.EqualValues(t, 5, checked.Load(), name)
	}
	assert.ErrorIs(t, accounts.Verify(t.Context(), "ALICE", password, "there"), account.ErrThrottled)
	for range 7 {
		assert.NoError(t, accounts.Verify(t.Context(), "alice", password, "here"), "neither a stranger nor a success counts")
	}
	clock.Advance(5 * time.Minute)
	assert.NoError(t, accounts.Verify(t.Context(), "alice", password, "there"))
}

func TestGuessingFromManyAddressesIsThrottled(t *testing.T) {
	accounts, _, _ := setup(t)
	for i := range 50 {
		require.ErrorIs(t, accounts.Verify(t.Context(), "alice", "", fmt.Sprint(i)), account.ErrWrongPassword)
	}
	assert.ErrorIs(t, accounts.Verify(t.Context(), "alice", "", "yet another"), account.ErrThrottled)
}

func TestABadUserIsRefusedByField(t *testing.T) {
	accounts, _, _ := setup(t)
	for want, user := range map[string]account.User{
		"name: must be":         {Name: "API token", Role: account.Admin},
		"role: must be":         {Name: "bob", Role: "root", AllApps: true},
		"apps: choose at least": {Name: "bob", Role: account.Operator},
		"apps: must be empty":   {Name: "bob", Role: account.Admin, Apps: []string{"billing"}},
		"already a user":        {Name: "ALICE", Role: account.Admin},
	} {
		_, err := accounts.Create(t.Context(), user, password)
		assert.ErrorContains(t, err, want)
	}
	_, err := accounts.Create(t.Context(), account.User{Name: "bob", Role: account.Admin}, "short")
	assert.ErrorContains(t, err, "password: must have 12")

	users, err := accounts.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []account.User{alice}, users)
}

package alert_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/internal/alerttest"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

// mailChannel sends to the given names at example.com.
func mailChannel(server *alerttest.MailServer, names ...string) alert.Channel {
	channel := alert.Channel{Name: "mail", Kind: alert.Email, URL: server.URL, From: "punctual@example.com", Default: true, AnyAddress: true}
	for _, name := range names {
		channel.To = append(channel.To, name+"@example.com")
	}
	return channel
}

// recipients returns the name before the @ of each letter.
func recipients(letters []alerttest.Letter) (names []string) {
	for _, letter := range letters {
		names = append(names, strings.TrimSuffix(letter.To[0], "@example.com"))
	}
	return names
}

func TestAFullMailboxIsRetriedByItself(t *testing.T) {
	onBoth(t, func(t *testing.T, target string) {
		r, server := newRig(t, target), alerttest.NewMailServer(t, alerttest.Plain)
		require.NoError(t, r.PutChannel(ctx, mailChannel(server, "ann", "full", "zoe")))
		r.runNow(jobs.Job{Name: "a", Params: "boom"})
		r.pass(2*time.Minute, 30*time.Second)
		assert.Equal(t, []string{"ann", "zoe"}, recipients(server.Drain(t)))
		info := r.info("mail")
		assert.Equal(t, []int{1, 1}, []int{info.Waiting, info.Failing})
		assert.Empty(t, info.Problem())
		require.Len(t, info.Unreached(), 1)
		assert.Regexp(t, "452.*full@", info.Unreached()[0].Problem)

		r.restart("")
		r.runNow(jobs.Job{Name: "b", Params: "boom"})
		r.settle()
		assert.Equal(t, []string{"ann", "zoe"}, recipients(server.Mend(t)), "a new alert does not wait for the full mailbox")
		r.pass(4*time.Minute, 2*time.Minute)
		letters := server.Drain(t)
		require.Equal(t, []string{"full"}, recipients(letters))
		assert.Contains(t, letters[0].Text, "Job a failed")
		assert.Contains(t, letters[0].Text, "Job b failed")
		assert.Zero(t, r.info("mail").Waiting)
		assert.Empty(t, r.info("mail").Unreached())
	})
}

func TestAServerThatTakesFiveLettersAMinuteReachesEveryoneOnce(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, sqliteFile(t)), alerttest.NewMailServer(t, alerttest.Throttled)
	var names, got []string
	for i := range 12 {
		names = append(names, fmt.Sprint("user", i))
	}
	require.NoError(t, r.PutChannel(ctx, mailChannel(server, names...)))
	r.runNow(jobs.Job{Name: "a", Params: "boom"})
	for range 5 {
		r.pass(time.Minute, time.Minute)
		got = append(got, recipients(server.Mend(t))...)
	}
	assert.ElementsMatch(t, names, got)
	assert.Zero(t, r.info("mail").Waiting)
}

func TestARecipientWhoIsNamedTwiceGetsOneLetter(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, sqliteFile(t)), alerttest.NewMailServer(t, alerttest.Plain)
	require.NoError(t, r.PutChannel(ctx, mailChannel(server, "ann", "ANN")))
	r.runNow(jobs.Job{Name: "a", Params: "boom", Channels: []string{"mail", "Ann <Ann@example.com>"}})
	r.settle()
	assert.Equal(t, []string{"ann"}, recipients(server.Drain(t)))
}

func TestAMendedAddressGetsWhatTheWrongOneWasOwed(t *testing.T) {
	t.Parallel()
	r, server := newRig(t, sqliteFile(t)), alerttest.NewMailServer(t, alerttest.Plain)
	require.NoError(t, r.PutChannel(ctx, mailChannel(server, "ann", "gone")))
	r.runNow(jobs.Job{Name: "a", Params: "boom"})
	r.settle()
	require.NoError(t, r.PutChannel(ctx, mailChannel(server, "ann", "joan")))
	r.settle()
	assert.Equal(t, []string{"ann", "joan"}, recipients(server.Drain(t)))
	assert.Zero(t, r.info("mail").Waiting)
	assert.Empty(t, r.info("mail").Unreached())
}

func TestAKilledProcessRepeatsOnlyTheLetterInFlight(t *testing.T) {
	const childsDatabase = "PUNCTUAL_TEST_ALERTS_DB"
	if target := os.Getenv(childsDatabase); target != "" {
		scheduler := newScheduler(openStore(t, target))
		alerts, err := alert.New(ctx, scheduler, alert.Config{})
		require.NoError(t, err)
		run(t, scheduler, alerts)
		require.NoError(t, scheduler.Put(ctx, jobs.Job{Name: "a", Handler: "echo", Params: "boom", Triggers: []jobs.Trigger{jobs.At(time.Now())}}))
		_, _ = os.Stdin.Read(make([]byte, 1)) // until the parent kills it, or dies
		return
	}
	t.Parallel()
	target, server := sqliteFile(t), alerttest.NewMailServer(t, alerttest.Plain)
	store := openStore(t, target)
	alerts, err := alert.New(ctx, newScheduler(store), alert.Config{})
	require.NoError(t, err)
	require.NoError(t, alerts.PutChannel(ctx, mailChannel(server, "ann", "bob", "stall", "zoe")))

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childsDatabase+"="+target)
	_, err = child.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	before := []alerttest.Letter{server.Next(t), server.Next(t), server.Next(t)}
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	assert.Equal(t, []string{"ann", "bob", "stall"}, recipients(before))

	r := resumeRig(t, store, fakeclock.New(time.Now().Add(time.Minute)), "")
	// The dead node's lease runs out in real time.
	require.Eventually(t, func() bool { return r.info("mail").Waiting == 0 }, time.Minute, 100*time.Millisecond)
	assert.Equal(t, []string{"stall", "zoe"}, recipients(server.Drain(t)))
}

// testdata/undelivered.db was written by the second release, while every service
// was down. It had one outbox for all of an e-mail channel's recipients, and a
// request for each address that a job names.
//
//	channel "mail"  default, any address, to ann and bob, at smtp://127.0.0.1:1
//	channel "ops"   default, WeCom, at http://127.0.0.1:2
//	job "tried"     failed, and its alerts were refused
//	job "named"     the same, with the channels ann@example.com and carl@example.com
//	job "unrouted"  failed, and its notice was not yet moved to an outbox
func TestWhatTheSecondReleaseLeftUndeliveredArrives(t *testing.T) {
	t.Parallel()
	server, chat, hook := alerttest.NewMailServer(t, alerttest.Plain), alerttest.NewChat(t, "wecom"), alerttest.NewChat(t, "webhook")
	stored, err := os.ReadFile("testdata/undelivered.db")
	require.NoError(t, err)
	target := sqliteFile(t)
	require.NoError(t, os.WriteFile(target, stored, 0o600))
	// PutChannel would ask for a delivery, which is what the upgrade must do without.
	db, err := sql.Open("sqlite", target)
	require.NoError(t, err)
	_, err = db.Exec(`UPDATE punctual_records SET value = CAST(replace(replace(value, 'smtp://127.0.0.1:1', ?), 'http://127.0.0.1:2', ?) AS BLOB)
		WHERE namespace = 'alert.channels'`, server.URL, chat.URL)
	require.NoError(t, err)
	require.NoError(t, db.Close())

	r := resumeRig(t, openStore(t, target), fakeclock.New(time.Date(2027, 3, 1, 1, 0, 0, 0, time.UTC)), hook.URL)
	r.pass(2*time.Minute, 20*time.Second)

	heard := map[string]string{"ops": strings.Join(chat.Messages(), "\n"), "webhook": strings.Join(hook.Messages(), "\n")}
	for _, letter := range server.Drain(t) {
		_, body, _ := strings.Cut(letter.Text, "\r\n\r\n")
		heard[letter.To[0]] += body
	}
	for who, want := range map[string][]string{
		"ann@example.com": {"tried", "named", "unrouted"}, "bob@example.com": {"tried", "unrouted"}, "carl@example.com": {"named"},
		"ops": {"tried", "unrouted"}, "webhook": {"tried", "named", "unrouted"},
	} {
		assert.Equal(t, len(want), strings.Count(heard[who], " failed (run"), "%s: %s", who, heard[who])
		for _, job := range want {
			assert.Contains(t, heard[who], "Job "+job+" failed", who)
		}
	}
	assert.Zero(t, r.info("mail").Waiting)
}

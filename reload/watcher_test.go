package reload_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/reload"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const interval = 5 * time.Second

type fixture struct {
	*testing.T
	dir      string
	clock    *fakeclock.Clock
	schedule *facade.Schedule
	failures []error
	decoded  int
}

func setUp(t *testing.T, opts ...facade.Option) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), clock: fakeclock.New(time.Unix(1.8e9, 0))}
	f.schedule = facade.New(append(opts, facade.WithClock(f.clock), facade.WithErrorHandler(func(failure errorhandling.Failure) {
		f.failures = append(f.failures, failure.Err)
	}))...)
	t.Cleanup(func() { require.NoError(t, f.schedule.Shutdown(context.Background())) })
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }
func (f *fixture) polls(n time.Duration)   { f.clock.Advance(n * interval) }

func (f *fixture) write(name, content string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f, os.WriteFile(f.path(name), []byte(content), 0o600))
}

func (f *fixture) decode(data []byte) (int, error) {
	f.decoded++
	if string(data) == "panic" {
		panic("in the decoder")
	}
	return strconv.Atoi(string(data))
}

// watch starts on a file "n" that holds 1.
func (f *fixture) watch(opts ...reload.Option) *reload.Watcher[int] {
	f.write("n", "1")
	w, err := reload.Watch(f.schedule, f.path("n"), interval, f.decode, opts...)
	require.NoError(f, err)
	require.Equal(f, 1, w.Get())
	return w
}

func (f *fixture) watchDir() *reload.Watcher[reload.Files] {
	w, err := reload.Watch(f.schedule, f.dir, interval, func(files reload.Files) (reload.Files, error) {
		f.decoded++
		return files, nil
	})
	require.NoError(f, err)
	return w
}

func TestOnlyChangedContentIsDecoded(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	var heard []int
	w.OnChange(func(n int) { heard = append(heard, n, w.Get()) })

	f.write("n", "1")
	f.polls(10)
	f.write("n", "2")
	f.polls(10)

	assert.Equal(t, []int{2, 2}, heard)
	assert.Equal(t, 2, f.decoded)
	assert.Empty(t, f.failures)
}

func TestEditThatKeepsSizeAndTime(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	before, err := os.Stat(f.path("n"))
	require.NoError(t, err)
	f.write("n", "2")
	require.NoError(t, os.Chtimes(f.path("n"), before.ModTime(), before.ModTime()))
	f.polls(2)
	assert.Equal(t, 2, w.Get())
}

func TestEditorThatRenames(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	require.NoError(t, os.Rename(f.path("n"), f.path("n~")))
	f.polls(1)
	f.write("n.new", "2")
	require.NoError(t, os.Rename(f.path("n.new"), f.path("n")))
	f.polls(2)
	assert.Equal(t, 2, w.Get())
	assert.Empty(t, f.failures, "a moment's absence is no failure")
}

func TestHalfWrittenFileIsNotPublished(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	for _, soFar := range []string{"", "7", "78", "789"} {
		f.write("n", soFar)
		f.polls(1)
		assert.Equal(t, 1, w.Get())
	}
	f.polls(1)
	assert.Equal(t, 789, w.Get())
	assert.Equal(t, 2, f.decoded)
	assert.Empty(t, f.failures)
}

func TestSettleTime(t *testing.T) {
	f := setUp(t)
	slow := f.watch(reload.WithSettle(11 * time.Second))
	quick, err := reload.Watch(f.schedule, f.path("n"), 10*time.Millisecond, f.decode)
	require.NoError(t, err)
	f.write("n", "2")

	f.clock.Advance(time.Second)
	assert.Equal(t, 1, quick.Get(), "a short interval does not shorten it")
	f.clock.Advance(10 * time.Millisecond)
	assert.Equal(t, 2, quick.Get())
	quick.Stop()

	f.polls(3)
	assert.Equal(t, 1, slow.Get())
	f.polls(1)
	assert.Equal(t, 2, slow.Get())
}

func TestBadContentKeepsTheValueAndIsReportedOnce(t *testing.T) {
	f := setUp(t)
	w := f.watch(reload.WithMaxSize(10))
	write := func(content string) func() { return func() { f.write("n", content) } }
	for i, c := range []struct {
		change func()
		want   string
	}{
		{write("x"), `parsing "x"`},
		{write("y"), `parsing "y"`},
		{write(""), "empty"},
		{write("\ufeff \r\n"), "empty"},
		{write("panic"), "in the decoder"},
		{write("12345678901"), "over 10 bytes"},
		{func() { require.NoError(t, os.Remove(f.path("n"))) }, f.path("n")},
	} {
		c.change()
		f.polls(20)
		require.Len(t, f.failures, i+1)
		assert.ErrorContains(t, f.failures[i], c.want)
		assert.ErrorIs(t, f.failures[i], w.Err())
		assert.Equal(t, 1, w.Get())
	}

	decoded := f.decoded
	f.write("n", "1")
	f.polls(2)
	assert.NoError(t, w.Err())
	assert.Equal(t, decoded, f.decoded, "the content is what was published")

	f.write("n", "0123456789")
	f.polls(2)
	assert.Equal(t, 123456789, w.Get())
}

func TestFileThatNeverSettlesIsReported(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	for i := range 30 {
		f.write("n", strconv.Itoa(100+i))
		f.polls(1)
	}
	require.Len(t, f.failures, 1)
	assert.ErrorIs(t, w.Err(), reload.ErrUnsettled)
	f.write("n", "1")
	f.polls(2)
	assert.NoError(t, w.Err())
}

func TestFirstLoadReturnsItsError(t *testing.T) {
	f := setUp(t)
	f.write("blank", "\n")
	f.write("bad", "x")
	f.write("good", "1")
	f.write("large", strings.Repeat("1", 16<<20+1))
	failure := func(_ any, err error) error { return err }
	watch := func(name string) error { return failure(reload.Watch(f.schedule, f.path(name), interval, f.decode)) }

	assert.ErrorIs(t, watch("absent"), fs.ErrNotExist)
	assert.ErrorIs(t, watch("blank"), reload.ErrEmpty)
	assert.ErrorIs(t, watch("bad"), strconv.ErrSyntax)
	assert.ErrorIs(t, watch("large"), reload.ErrTooLarge)
	assert.ErrorContains(t, watch("."), "reload.Files")
	assert.ErrorIs(t, failure(reload.Watch(f.schedule, f.path("good"), 0, f.decode)), executor.ErrInvalid)
	assert.ErrorIs(t, failure(reload.Watch(f.schedule, "", interval, f.decode)), executor.ErrInvalid)
	assert.ErrorIs(t, failure(reload.Watch(nil, f.path("good"), interval, f.decode)), executor.ErrInvalid)
	assert.ErrorIs(t, failure(reload.Watch[int, []byte](f.schedule, f.path("good"), interval, nil)), executor.ErrInvalid)
	assert.Empty(t, f.schedule.Tasks())

	f.schedule.Stop()
	assert.ErrorIs(t, watch("good"), executor.ErrShutdown)
}

func TestPanickingListenerHarmsNoOther(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	heard := 0
	w.OnChange(func(int) { panic("in a listener") })
	w.OnChange(func(n int) { heard = n; w.Stop() })
	f.write("n", "2")
	f.polls(2)
	f.write("n", "3")
	f.polls(5)

	assert.Equal(t, 2, heard)
	assert.NoError(t, w.Err())
	require.Len(t, f.failures, 1)
	assert.ErrorContains(t, f.failures[0], "in a listener")
	assert.Empty(t, f.schedule.Tasks())
}

type follower struct{}

func (follower) IsLeader(context.Context) error { return errors.New("not the leader") }

var _ gocron.Elector = follower{}

func TestEveryReplicaReloads(t *testing.T) {
	f := setUp(t, facade.WithElector(follower{}))
	w := f.watch()
	f.write("n", "2")
	f.polls(2)
	assert.Equal(t, 2, w.Get())
}

func TestDirectory(t *testing.T) {
	f := setUp(t)
	f.write("a.yaml", "a")
	f.write("sub/b.yaml", "b")
	f.write("flag", "")
	w := f.watchDir()
	first := reload.Files{"a.yaml": []byte("a"), "sub/b.yaml": []byte("b"), "flag": {}}
	assert.Equal(t, first, w.Get())

	for _, name := range []string{".a.yaml.swp", "a.yaml~", "#a.yaml#", "4913", "a.yaml.BAK", "sub/b.yaml___jb_tmp___", ".git/HEAD"} {
		f.write(name, "x")
	}
	f.polls(3)
	assert.Equal(t, 1, f.decoded)

	f.write("a.yaml", "")
	f.polls(3)
	assert.Equal(t, first, w.Get())
	assert.ErrorIs(t, w.Err(), reload.ErrEmpty)
	assert.ErrorContains(t, w.Err(), "a.yaml")

	require.NoError(t, os.Remove(f.path("a.yaml")))
	require.NoError(t, os.Rename(f.path("sub/b.yaml"), f.path("c.yaml")))
	f.polls(2)
	assert.Equal(t, reload.Files{"c.yaml": []byte("b"), "flag": {}}, w.Get())

	require.NoError(t, os.Remove(f.path("c.yaml")))
	f.polls(2)
	assert.ErrorIs(t, w.Err(), reload.ErrEmpty)
	assert.Len(t, f.failures, 2)
}

func TestAByteOrderMarkDoesNotReachTheDecoder(t *testing.T) {
	f := setUp(t)
	w := f.watch()
	for text, want := range map[string]int{
		"\ufeff2":            2,
		"\xff\xfe3\x004\x00": 34, // UTF-16, as PowerShell writes it
		"\xfe\xff\x005\x006": 56,
	} {
		f.write("n", text)
		f.polls(2)
		assert.Equal(t, want, w.Get())
	}
	assert.Empty(t, f.failures)
}

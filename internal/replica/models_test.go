package replica_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-co-op/gocron/v2"
)

// The models run in a synctest bubble, whose clock is the server's.

var errRefused = errors.New("failed to obtain lock")

type unlocker func() error

func (u unlocker) Unlock(context.Context) error { return u() }

// redis is a server as gocron-redis-lock uses it. A lock expires and is not
// renewed. After a refusal, Lock sends a release just in case, and tries again after
// 50 to 250 ms, until its context ends. It gives the same error whether the key is
// held or the server is down. Unlock fails for a lock that has expired.
type redis struct {
	expiry  time.Duration
	tries   int
	latency time.Duration // of each command

	mu     sync.Mutex
	random *rand.Rand
	keys   map[string]*time.Time // when each expires; the pointer is the holder's token
	down   bool
}

func newRedis(expiry time.Duration, tries int) *redis {
	return &redis{
		expiry: expiry, tries: tries, latency: time.Millisecond,
		random: rand.New(rand.NewPCG(1, 2)), keys: map[string]*time.Time{},
	}
}

func defaultRedis() *redis { return newRedis(8*time.Second, 32) }

// redisClient is one replica's pool of connections. A call that finds none idle first
// spends two round trips on a new one.
type redisClient struct {
	*redis
	idle atomic.Int32
}

func (r *redis) client(time.Duration) gocron.Locker {
	c := &redisClient{redis: r}
	c.idle.Store(1) // the locker's constructor has pinged the server
	return c
}

func (r *redis) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// command runs do on the server, half way through a round trip.
func (r *redisClient) command(do func() bool) bool {
	if r.idle.Add(-1) < 0 {
		r.idle.Add(1)
		time.Sleep(2 * r.latency)
	}
	defer r.idle.Add(1)
	time.Sleep(r.latency / 2)
	defer time.Sleep(r.latency / 2)
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.down && do()
}

func (r *redis) retryDelay() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Duration(50+r.random.IntN(200)) * time.Millisecond
}

func (r *redisClient) Lock(ctx context.Context, key string) (gocron.Lock, error) {
	token := new(time.Time)
	setIfAbsent := func() bool {
		if expires := r.keys[key]; expires != nil && time.Now().Before(*expires) {
			return false
		}
		*token, r.keys[key] = time.Now().Add(r.expiry), token
		return true
	}
	deleteIfOurs := func() bool {
		if r.keys[key] != token || !time.Now().Before(*token) {
			return false
		}
		delete(r.keys, key)
		return true
	}
	for try := range r.tries {
		if try > 0 {
			select {
			case <-ctx.Done():
				return nil, errRefused
			case <-time.After(r.retryDelay()):
			}
		}
		if ctx.Err() == nil && r.command(setIfAbsent) {
			return unlocker(func() error {
				if !r.command(deleteIfOurs) {
					return errors.New("failed to release lock")
				}
				return nil
			}), nil
		}
		if ctx.Err() == nil {
			r.command(deleteIfOurs)
		}
	}
	return nil, errRefused
}

// gorm is the table of gocron-gorm-lock. A row is unique on the key and an
// identifier, by default the current second on the replica's clock. Unlock only
// marks the row, which a periodic sweep deletes once it is older than the TTL. A row
// that is never unlocked stays for ever. Neither call tries again.
type gorm struct {
	precision       time.Duration // of the identifier; zero for a constant one
	ttl, cleanEvery time.Duration

	mu   sync.Mutex
	rows map[gormRow]time.Time // when each is swept; zero while it is running
	down bool
}

const gormLatency = 2 * time.Millisecond

var errDown = errors.New("connection refused")

func (g *gorm) setDown(down bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.down = down
}

// running returns the keys of the rows that no sweep will delete.
func (g *gorm) running() (keys []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for row, swept := range g.rows {
		if swept.IsZero() {
			keys = append(keys, row.key)
		}
	}
	return keys
}

type gormRow struct {
	key        string
	identifier int64
}

func newGorm(precision, ttl, cleanEvery time.Duration) *gorm {
	return &gorm{precision: precision, ttl: ttl, cleanEvery: cleanEvery, rows: map[gormRow]time.Time{}}
}

func (g *gorm) client(skew time.Duration) gocron.Locker { return gormClient{g, skew} }

type gormClient struct {
	*gorm
	skew time.Duration
}

func (g gormClient) Lock(_ context.Context, key string) (gocron.Lock, error) {
	row := gormRow{key: key}
	if g.precision > 0 {
		row.identifier = time.Now().Add(g.skew).Truncate(g.precision).UnixNano()
	}
	time.Sleep(gormLatency)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.down {
		return nil, errDown
	}
	if swept, exists := g.rows[row]; exists && (swept.IsZero() || time.Now().Before(swept)) {
		return nil, errors.New("duplicate key value violates unique constraint")
	}
	g.rows[row] = time.Time{}
	return unlocker(func() error {
		time.Sleep(gormLatency)
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.down {
			return errDown
		}
		g.rows[row] = time.Now().Add(g.ttl).Truncate(g.cleanEvery).Add(g.cleanEvery)
		return nil
	}), nil
}

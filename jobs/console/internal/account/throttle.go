package account

import (
	"crypto/sha256"
	"maps"
	"net/netip"
	"sync"
	"time"
)

// How many logins may fail within throttleWindow of the first. The tightest
// limit is on the pair, so that a stranger's guesses do not lock a user out.
const (
	throttleWindow     = 5 * time.Minute
	failuresPerPair    = 5
	failuresPerName    = 50
	failuresPerAddress = 100
)

// throttle counts failed logins in memory, so that guessing causes no writes to the store.
type throttle struct {
	mu      sync.Mutex
	tallies map[throttleKey]*tally
	swept   time.Time
}

type throttleKey struct {
	name    [sha256.Size]byte
	address string
}

type tally struct {
	failures int
	until    time.Time
}

// take counts an attempt as failed before it is checked, so that parallel
// guesses cannot pass the limits. refund takes that back.
func (t *throttle) take(now time.Time, name, address string) (refund func(), ok bool) {
	address = network(address)
	hashed := sha256.Sum256([]byte(name))
	limits := map[throttleKey]int{
		{name: hashed, address: "from " + address}: failuresPerPair,
		{name: hashed}:               failuresPerName,
		{address: "from " + address}: failuresPerAddress,
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tallies == nil {
		t.tallies = map[throttleKey]*tally{}
	}
	if now.Sub(t.swept) >= throttleWindow {
		maps.DeleteFunc(t.tallies, func(_ throttleKey, c *tally) bool { return !now.Before(c.until) })
		t.swept = now
	}
	for key, limit := range limits {
		if c := t.tallies[key]; c != nil && now.Before(c.until) && c.failures >= limit {
			return nil, false
		}
	}

	var taken []*tally
	for key := range limits {
		c := t.tallies[key]
		if c == nil || c.failures == 0 || !now.Before(c.until) {
			c = &tally{until: now.Add(throttleWindow)}
			t.tallies[key] = c
		}
		c.failures++
		taken = append(taken, c)
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, c := range taken {
			c.failures--
		}
	}, true
}

// network returns the /64 of an IPv6 address, since one client may have all of that. It
// returns any other address as it is.
func network(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil || !ip.Is6() {
		return address
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}

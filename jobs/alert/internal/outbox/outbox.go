// Package outbox decides when the notices for one destination go out, so that the
// first is prompt and a storm makes few messages. It has no clock and does no I/O.
package outbox

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/notice"
	"github.com/punctual/punctual/jobs/internal/when"
)

const (
	gather     = time.Second // a notice waits this long, so that others can join its message
	maxEntries = 2000

	// A channel may send burst times in a row, and then once every refill. That is
	// far below the 20 a minute of the strictest services.
	burst  = 5
	refill = 30 * time.Second
	// Services count refused messages against their limits too, so a refusal also causes a pause.
	pauseAfterFailure = 4 * time.Second

	// Patience is how long a notice is tried.
	Patience = 3 * 24 * time.Hour
)

// silences are the growing gaps between messages of one job and event.
var silences = []time.Duration{10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

// recoveries maps each event that ends a trouble to the event of that trouble.
// A recovery is never held back by a silence.
var recoveries = map[string]string{notice.Recovered: notice.Failed, notice.AppRecovered: notice.AppDown}

// Box is what waits for one destination. The zero value is empty, and JSON stores it.
type Box struct {
	Entries  map[string]*Entry  `json:"entries,omitempty"` // by key
	Silences map[string]Silence `json:"silences,omitempty"`
	Overflow int                `json:"overflow,omitempty"` // notices that found no room, and are only counted

	RefilledAt time.Time `json:"refilledAt,omitzero"` // when a whole burst may be sent again
	NotBefore  time.Time `json:"notBefore,omitzero"`
}

// Entry stands for Count notices of one event and one job or app. It keeps the latest.
type Entry struct {
	notice.Notice
	Count int       `json:"count"`
	Due   time.Time `json:"due"`
	Tries int       `json:"tries,omitempty"`
	Bare  bool      `json:"bare,omitempty"` // the service objected to its text, so only the headline is sent
}

// Silence is the gap after a message, in which the same event of the same job is held back.
type Silence struct {
	Until time.Time `json:"until"`
	Level int       `json:"level"` // an index of silences
}

// over reports whether the silence ended so long ago that the next one starts again with the
// shortest gap.
func (s Silence) over(now time.Time) bool {
	return now.Sub(s.Until) > max(silences[s.Level], 15*time.Minute)
}

func subject(n notice.Notice) string {
	if n.Job != "" {
		return "job " + n.Job
	}
	return "app " + n.App
}

// Subject names the job or the app that the entry is about.
func (e Entry) Subject() string { return subject(e.Notice) }

func key(n notice.Notice) string { return n.Event + " " + subject(n) }

// Add takes a notice.
func (b *Box) Add(n notice.Notice, now time.Time) {
	if b.Entries == nil {
		b.Entries = map[string]*Entry{}
	}
	entry := b.Entries[key(n)]
	if entry == nil && len(b.Entries) >= maxEntries {
		b.Overflow++
		return
	}
	if entry == nil {
		entry = &Entry{}
		b.Entries[key(n)] = entry
	}
	entry.Notice = n
	entry.Count++
	due := now.Add(gather)
	if _, isRecovery := recoveries[n.Event]; !isRecovery {
		due = when.Latest(due, b.Silences[key(n)].Until)
	}
	entry.Due = when.Earliest(entry.Due, due)
}

// Inherit adds what waits in another box, to be sent now. Two boxes of one
// channel mostly hold the same notices, so counts are not added up.
func (b *Box) Inherit(other Box, now time.Time) {
	if b.Entries == nil {
		b.Entries = map[string]*Entry{}
	}
	for k, inherited := range other.Entries {
		entry := Entry{Notice: inherited.Notice, Count: inherited.Count, Due: now}
		if own := b.Entries[k]; own != nil {
			entry.Count = max(entry.Count, own.Count)
			if own.At.After(entry.At) {
				entry.Notice = own.Notice
			}
		}
		b.Entries[k] = &entry
	}
	b.Overflow = max(b.Overflow, other.Overflow)
}

// Next returns when there is next something to send, or zero if nothing waits.
func (b *Box) Next() (next time.Time) {
	for _, entry := range b.Entries {
		next = when.Earliest(next, entry.Due)
	}
	if next.IsZero() {
		return next
	}
	return when.Latest(next, when.Latest(b.NotBefore, b.RefilledAt.Add(-(burst-1)*refill)))
}

// Due returns copies of the entries to send now. The jobs that have had the fewest tries
// come first, and one job's entries are in the order in which they happened.
func (b *Box) Due(now time.Time) (due []Entry) {
	if !when.HasCome(b.Next(), now) {
		return nil
	}
	// A job's entries go together, or its failure could follow its recovery.
	fewestTries := map[string]int{}
	for _, entry := range b.Entries {
		tries, known := fewestTries[subject(entry.Notice)]
		// A new entry may go up to a second early, or a storm would go out second by second, as it came.
		isDue := when.HasCome(entry.Due, now) || entry.Tries == 0 && when.HasCome(entry.Due, now.Add(gather))
		if isDue && (!known || entry.Tries < tries) {
			fewestTries[subject(entry.Notice)] = entry.Tries
		}
	}
	for _, entry := range b.Entries {
		if _, isDue := fewestTries[subject(entry.Notice)]; isDue {
			due = append(due, *entry)
		}
	}
	slices.SortFunc(due, func(x, y Entry) int {
		return cmp.Or(
			cmp.Compare(fewestTries[subject(x.Notice)], fewestTries[subject(y.Notice)]),
			x.At.Compare(y.At),
			cmp.Compare(x.RunID, y.RunID),
			cmp.Compare(key(x.Notice), key(y.Notice)),
		)
	})
	return due
}

// Pace counts a message against the limit of burst and refill. The separate
// posts that a plain webhook gets for one call of [Box.Due] count as one.
func (b *Box) Pace(now time.Time) {
	b.RefilledAt = when.Latest(b.RefilledAt, now).Add(refill)
	b.NotBefore = when.Latest(b.NotBefore, now.Add(gather))
}

// Sent removes entries that [Box.Due] gave, and that many overflow notices.
// Notices that were added while the message was on its way stay.
func (b *Box) Sent(sent []Entry, overflow int, now time.Time) {
	b.Overflow = max(b.Overflow-overflow, 0)
	maps.DeleteFunc(b.Silences, func(_ string, s Silence) bool { return s.over(now) })
	for _, copied := range sent {
		k, next := key(copied.Notice), now
		if trouble, isRecovery := recoveries[copied.Event]; isRecovery {
			b.endSilence(trouble+" "+copied.Subject(), now)
		} else {
			next = b.silence(k, now)
		}
		if entry := b.Entries[k]; entry != nil && entry.Count > copied.Count {
			*entry = Entry{Notice: entry.Notice, Count: entry.Count - copied.Count, Due: next}
		} else {
			delete(b.Entries, k)
		}
	}
}

// endSilence lets the next failure through at once. After a recovery has been
// sent, people believe that all is well, so that failure is news to them.
func (b *Box) endSilence(key string, now time.Time) {
	delete(b.Silences, key)
	if entry := b.Entries[key]; entry != nil && entry.Tries == 0 {
		entry.Due = when.Earliest(entry.Due, now)
	}
}

// silence starts the next, longer gap for an event that has just been sent.
func (b *Box) silence(key string, now time.Time) (until time.Time) {
	s, again := b.Silences[key]
	if again {
		s.Level = min(s.Level+1, len(silences)-1)
	}
	s.Until = now.Add(silences[s.Level])
	if b.Silences == nil {
		b.Silences = map[string]Silence{}
	}
	if again || len(b.Silences) < maxEntries {
		b.Silences[key] = s
	}
	return s.Until
}

// Refusal is how a service turned a message down.
type Refusal struct {
	Wait    time.Duration // it wants nothing for this long
	Content bool          // it objects to the text
	Lasting bool          // it is not likely to change its mind, so the tries grow rarer
}

// Failed plans another try of entries that [Box.Due] gave. It returns how many
// notices it has given up instead.
func (b *Box) Failed(failed []Entry, refusal Refusal, now time.Time) (givenUp int) {
	b.NotBefore = when.Latest(b.NotBefore, now.Add(max(refusal.Wait, pauseAfterFailure)))
	for _, copied := range failed {
		entry := b.Entries[key(copied.Notice)]
		switch {
		case entry == nil:
		case now.Sub(entry.At) > Patience:
			givenUp += entry.Count
			delete(b.Entries, key(copied.Notice))
		default:
			entry.Tries++
			entry.Due, entry.Bare = now.Add(backoff(entry.Tries, refusal)), entry.Bare || refusal.Content
		}
	}
	return givenUp
}

// Retry makes what has failed due now, as the channel may have been mended.
func (b *Box) Retry(now time.Time) {
	b.NotBefore = time.Time{}
	for _, entry := range b.Entries {
		if entry.Tries > 0 {
			entry.Due = now
		}
	}
}

// Waiting counts the notices, and those among them that could not be sent.
func (b *Box) Waiting() (all, failing int) {
	for _, entry := range b.Entries {
		all += entry.Count
		if entry.Tries > 0 {
			failing += entry.Count
		}
	}
	return all + b.Overflow, failing
}

func backoff(tries int, refusal Refusal) time.Duration {
	const mostDoublings = 10
	longest := 2 * time.Minute
	if refusal.Lasting {
		longest = time.Hour
	}
	return min(pauseAfterFailure<<min(tries-1, mostDoublings), longest)
}

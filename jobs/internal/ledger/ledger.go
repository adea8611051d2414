package ledger

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/lines"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// BatchSize is how many runs are enough for one transaction.
const BatchSize = 1000

// A Ledger is the changes of one transaction.
type Ledger struct {
	*Shared
	Tx  storage.Tx
	Now time.Time // zero until ReadClock

	Jobs  *JobSet
	Runs  *RunSet
	Lines *lines.Set

	Pending Pending // what is still to be done before the commit
	News    News    // what nodes and listeners are told after the commit

	// TimesLeft is how many more planned times the transaction may work out one by one. When
	// it is used up, missed times are only estimated, so that a long outage does not make a
	// long transaction.
	TimesLeft int

	lastQuery time.Time        // when ReadClock or KeepAlive last ran, in real time
	restore   *storage.Restore // nil until LastRestore has read it
}

const timesPerTransaction = 200_000

// Pending is the work that a ledger's changes leave for other packages.
type Pending struct {
	Arrivals  []*storage.Request // accepted, and yet to be filed by package requests
	FreedKeys []storage.Name     // keys under which a parked run or request may now be first
	Ended     []*Run             // ended runs whose children and joins are yet to be decided on
	Unlinked  []string           // the children that an edit has taken from a parent
	Unjoined  []string           // the jobs that were joins until an edit

	BeforeCommit func() error // if set, the very last step
}

// Open returns the ledger of a transaction.
func (s *Shared) Open(tx storage.Tx) *Ledger {
	l := &Ledger{Shared: s, Tx: tx, Lines: lines.NewSet(tx), TimesLeft: timesPerTransaction}
	l.Jobs = newJobSet(l)
	l.Runs = newRunSet(l)
	return l
}

// ReadClock sets Now. It goes after the locks, since those may take time to get.
func (l *Ledger) ReadClock() { l.Now, l.lastQuery = l.NowIn(l.Tx), time.Now() }

// KeepAlive sends a query if half a second has passed since its last one. Call it in loops
// that compute for long. PostgreSQL ends a transaction that is silent for 3 seconds, so that
// a frozen node loses its locks.
func (l *Ledger) KeepAlive() {
	if time.Since(l.lastQuery) > time.Second/2 {
		l.Tx.Now()
		l.lastQuery = time.Now()
	}
}

// Save writes all that has changed. The ledger must not be changed afterwards.
func (l *Ledger) Save() {
	l.Lines.Save(l.Now)
	var changes storage.Changes
	for _, j := range l.Jobs.All {
		j.planWake(l.Now)
		j.addTo(&changes)
		l.News.noteWake(j, l.Now)
		l.KeepAlive()
	}
	l.Runs.addTo(&changes)
	changes.Rollups = rollUp(l.Runs.history, l.Now)
	l.Tx.Save(&changes)
}

// NewPart opens a ledger for some other jobs of the same transaction. It can be
// saved and dropped early, so that a large change needs little memory.
func (l *Ledger) NewPart() *Ledger {
	part := l.Open(l.Tx)
	part.Now, part.lastQuery = l.Now, l.lastQuery
	part.Jobs.Calendars = l.Jobs.Calendars
	part.Jobs.seesEdits = true
	return part
}

// SavePart saves a ledger from [Ledger.NewPart]. l takes over its news, and what package
// flows has yet to see. The part must have no arrivals or freed keys left to file.
func (l *Ledger) SavePart(part *Ledger) {
	part.Save()
	l.Pending.Ended = append(l.Pending.Ended, part.Pending.Ended...)
	l.Pending.Unlinked = append(l.Pending.Unlinked, part.Pending.Unlinked...)
	l.Pending.Unjoined = append(l.Pending.Unjoined, part.Pending.Unjoined...)
	l.News.add(part.News)
}

package ledger

import "github.com/punctual/punctual/jobs/internal/when"

// newPart opens a ledger for some other jobs of the same transaction. It can be
// saved and dropped early, so that a large change needs little memory.
func (l *Ledger) newPart() *Ledger {
	part := l.book.newLedger(l.Tx)
	part.Now, part.lastQuery, part.calendars.parsed = l.Now, l.lastQuery, l.calendars.parsed
	part.isPart = true
	return part
}

// savePart writes a part, and keeps only what is to happen after the commit.
func (l *Ledger) savePart(part *Ledger) {
	part.save()
	news := part.news()
	for queue, at := range news.Wakes {
		l.wakes[queue] = when.Earliest(l.wakes[queue], at)
	}
	l.unlinked = append(l.unlinked, part.unlinked...)
	l.unjoined = append(l.unjoined, part.unjoined...)
	l.canceled = append(l.canceled, news.Canceled...)
	l.notices = append(l.notices, news.Notices...)
}

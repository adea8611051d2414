package ledger

import "github.com/punctual/punctual/jobs/internal/storage"

// An idPool draws the IDs of runs and attempts in growing blocks, so that a large
// transaction needs few queries and a small one wastes few IDs.
type idPool struct {
	tx        storage.Tx
	unused    []int64
	lastBlock int
}

const (
	firstIDBlock  = 8
	idBlockGrowth = 16
)

func (p *idPool) next() int64 {
	if len(p.unused) == 0 {
		p.lastBlock = min(max(p.lastBlock*idBlockGrowth, firstIDBlock), BatchSize)
		p.unused = p.tx.NewRunIDs(p.lastBlock)
	}
	id := p.unused[0]
	p.unused = p.unused[1:]
	return id
}

// reserve makes sure in one query that the pool has about count IDs.
func (p *idPool) reserve(count int) {
	if lacking := count - len(p.unused); lacking > firstIDBlock {
		p.unused = append(p.unused, p.tx.NewRunIDs(lacking)...)
	}
}

package sqlstore

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

func (t *session) Nodes() []*storage.Node { return nodeTable.find(t, t.filter(), " ORDER BY name, id") }

func (t *session) RunningByNode() map[string]int {
	return t.tally("SELECT owner, count(*) FROM punctual_open_runs WHERE owner <> '' GROUP BY owner")
}

func (t *session) AddNode(node *storage.Node) { nodeTable.insert(t, []*storage.Node{node}) }

func (t *session) RenewNode(node *storage.Node, lastSeen time.Time) bool {
	return t.exec("UPDATE punctual_nodes SET seen_at = $1, queues = $2, draining = $3, expires_at = $4 WHERE id = $5 AND dead = 0 AND seen_at >= $6",
		nanos(node.Seen), node.Queues, flag(node.Draining), nanos(node.Expires), node.ID, nanos(lastSeen)) == 1
}

// HoldNode takes a lock that lets RenewNode pass, but not DeclareDead.
func (t *session) HoldNode(id string, alone bool) bool {
	lock := t.store.dialect.holdRow
	if alone {
		lock = t.store.dialect.forUpdate
	}
	return t.number("SELECT 1 FROM punctual_nodes WHERE id = $1 AND dead = 0"+lock, id) == 1
}

func (t *session) DeclareDead(now time.Time) {
	t.exec("UPDATE punctual_nodes SET dead = 1 WHERE id IN (SELECT id FROM punctual_nodes WHERE dead = 0 AND (expires_at < $1 OR seen_at > $2)"+
		t.store.dialect.skipLocked+")", nanos(now), nanos(now.Add(time.Minute)))
}

func (t *session) DeleteNode(id string) { t.exec("DELETE FROM punctual_nodes WHERE id = $1", id) }

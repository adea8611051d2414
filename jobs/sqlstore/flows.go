package sqlstore

import (
	"fmt"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// Members reads both tables in one statement, so that it sees a run that is
// just ending exactly once, and its children with it.
func (t *session) Members(flows []int64) (members []storage.Member) {
	if len(flows) == 0 {
		return nil
	}
	f := t.filter()
	list := f.param(flows)
	roots, rest := fmt.Sprintf(f.dialect.in, "id", list), fmt.Sprintf(f.dialect.in, "flow_id", list)
	inTable := "SELECT id, id, job, state FROM %[1]s WHERE " + roots +
		" UNION ALL SELECT id, flow_id, job, state FROM %[1]s WHERE flow_id <> 0 AND " + rest
	query := fmt.Sprintf(inTable, openRunTable.name) + " UNION ALL " + fmt.Sprintf(inTable, endedRunTable.name) + " ORDER BY 1"
	var m storage.Member
	dest := []any{intField[int64]{&m.ID}, intField[int64]{&m.Flow}, &m.Job, (*string)(&m.State)}
	t.scan(query, f.args, dest, func() { members = append(members, m) })
	return members
}

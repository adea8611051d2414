package sqlstore

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

func TestPoolerInTransactionMode(t *testing.T) {
	t.Parallel()
	for _, connections := range []int{1, 3} {
		t.Run(fmt.Sprint(connections, " connections"), func(t *testing.T) {
			pooled := pgtest.Pooled(t, pgtest.URL(t), connections)
			other := connect(t, pooled+"&default_query_exec_mode=simple_protocol")
			const settings = "SELECT name, setting FROM pg_settings WHERE name <> 'application_name' AND name NOT LIKE 'plpgsql.%'" +
				" UNION ALL SELECT name, statement FROM pg_prepared_statements"
			_, before := rowsOf(t, other, settings)
			_, err := other.ExecContext(ctx, `CREATE SCHEMA "it's mine"`)
			require.NoError(t, err)

			target := pooled + "&search_path=" + url.PathEscape(`"it's mine"`)
			one, two := startNode(t, target, jobs.WithLease(time.Minute)), startNode(t, target, jobs.WithLease(time.Minute))
			for i := range 5 {
				one.complete(fmt.Sprint("first", i), "")
				two.complete(fmt.Sprint("second", i), "")
			}
			tx, err := other.BeginTx(ctx, nil)
			require.NoError(t, err)
			require.NoError(t, one.EnqueueTx(ctx, tx, jobs.Request{Job: "first0", At: time.Now().Add(time.Hour)}))
			require.NoError(t, tx.Commit())
			lock, err := open(t, target).Locker().Lock(ctx, "key")
			require.NoError(t, err)
			require.NoError(t, lock.Unlock(ctx))

			_, after := rowsOf(t, other, settings)
			assert.Equal(t, before, after, "nothing outlives a transaction")
			_, schemas := rowsOf(t, other, "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'punctual%'")
			require.Len(t, schemas, 1)
			assert.Equal(t, "it's mine", schemas[0][0].String)
			assert.Empty(t, one.log.String()+two.log.String())
		})
	}
}

func TestAbsentSchemaIsNamed(t *testing.T) {
	_, err := Open(ctx, pgtest.URL(t)+"&search_path=absent")
	assert.ErrorContains(t, err, "no schema of the search_path exists")
}

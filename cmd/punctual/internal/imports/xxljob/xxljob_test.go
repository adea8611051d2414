package xxljob

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/jobfile"
	_ "github.com/punctual/punctual/internal/seeded"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

// importRows numbers the rows from 1, and fills in the columns of an ordinary running job.
func importRows(rows ...Row) imports.Result {
	tables := Tables{Groups: []Row{{"id": "1", "app_name": "billing"}}}
	for i, row := range rows {
		whole := Row{
			"id": fmt.Sprint(i + 1), "job_group": "1", "job_desc": fmt.Sprint("j", i+1), "executor_handler": "h", "glue_type": "BEAN",
			"schedule_type": "CRON", "schedule_conf": "0 0 2 * * ?", "executor_route_strategy": "FIRST", "trigger_status": "1",
		}
		maps.Copy(whole, row)
		tables.Jobs = append(tables.Jobs, whole)
	}
	return Import(tables, time.UTC, time.Now())
}

func TestCronMeansWhatItDidThere(t *testing.T) {
	for text, want := range map[string]string{
		"0 0 9 ? * 2":                    "0 0 9 ? * 2",
		"0 0/0 1 * * ?":                  "0 0/0 1 * * ?",
		"0 0 9 ? JAN/3 MON/2":            "0 0 9 ? JAN MON",
		"0 0 9 ? * mon-fri/2":            "0 0 9 ? * mon-fri",
		"0 0 9 * * ? * 1":                "0 0 9 * * ? *",
		"0 0 9，10 * * ?":                 "0 0 9 * * ?",
		"0 0 9－11,15x * * ?":             "0 0 9,15 * * ?",
		"0 0 9 * * ?;":                   "0 0 9 * * ?",
		"0 */0 9,,10, * * ?":             "0 * 9,10 * * ?",
		"0 0 9 ? JUNE-AUG MONDAY-FRIDAY": "0 0 9 ? JUN MON",
		"0 0 9 ? JUL FRI#3":              "0 0 9 ? JUL FRI#3",
		"0 0 9 L-3 * ? 2100/2":           "0 0 9 L-3 * ? 2100/2",
		"0 0 ９ * * ?":                    "",
		"@daily":                         "",
		"0 0 9 31 2 ?":                   "",
		"0 0 9 * * ? 2019":               "",
		"":                               "",
	} {
		result := importRows(Row{"schedule_conf": text})
		var triggers []jobs.Trigger
		if want != "" {
			triggers = []jobs.Trigger{{Cron: want, Dialect: "quartz", Zone: "UTC"}}
		}
		assert.Equal(t, triggers, result.Jobs[0].Triggers, text)
		assert.Equal(t, want == text && want != "", len(result.Notes) == 0, "%s: %s", text, result.Notes)
	}
}

func TestDaysOnWhichReleasesDisagreeGetANote(t *testing.T) {
	for _, days := range []string{"31W", "3w", "LW", "L-28", "L-29W", "15W,20", "1,L"} {
		result := importRows(Row{"schedule_conf": "0 0 2 " + days + " * ?"})
		assert.Len(t, result.Jobs[0].Triggers, 1)
		assert.Contains(t, strings.Join(result.Notes, "\n"), "may differ from those of your xxl-job", days)
	}
}

func TestAppsAreLinkedThroughTheChildrenThatRun(t *testing.T) {
	job := func(name, app string, children ...string) jobs.Job {
		return jobs.Job{Name: name, App: app, Group: LiveGroup, Children: children}
	}
	stopped := job("stopped", "alone", "a1")
	stopped.Group = StoppedGroup
	assert.Equal(t, []LinkedApps{{"a", "b", "c"}, {"x", "y"}}, FindLinkedApps([]jobs.Job{
		job("y1", "y", "x1"), job("x1", "x"), job("a1", "a", "b1"), job("b1", "b"), job("b2", "b"), job("c1", "c", "b2"),
		job("parent", "alone", "child"), job("child", "alone"), stopped,
	}))
}

func TestEveryRouteHasItsRouting(t *testing.T) {
	var got []jobs.Routing
	for route := range strings.FieldsSeq("ROUND FIRST LAST RANDOM CONSISTENT_HASH LEAST_FREQUENTLY_USED LEAST_RECENTLY_USED FAILOVER BUSYOVER SHARDING_BROADCAST") {
		got = append(got, importRows(Row{"executor_route_strategy": route}).Jobs[0].Routing)
	}
	assert.Equal(t, jobs.Routings(), got)
}

func TestChildren(t *testing.T) {
	result := importRows(
		Row{"trigger_status": "0", "child_jobid": "2"},
		Row{"child_jobid": " 1,2,x,,99,3,1"},
		Row{"glue_type": "GLUE_SHELL", "child_jobid": "4"},
		Row{"trigger_status": "0"},
	)
	require.Len(t, result.Jobs, 3)
	stoppedChild, parent, stopped := result.Jobs[0], result.Jobs[1], result.Jobs[2]
	assert.Equal(t, []string{"j1"}, parent.Children)
	assert.Empty(t, stoppedChild.Children)
	assert.Equal(t, LiveGroup, stoppedChild.Group)
	assert.Empty(t, stoppedChild.Triggers)
	assert.Equal(t, StoppedGroup, stopped.Group)
	assert.Len(t, stopped.Triggers, 1)
	for _, want := range []string{
		"job 1 (j1): it no longer starts job 2, since that makes a cycle",
		`job 1 (j1): it is stopped but runs as a child, so it is to be resumed, and its schedule, CRON "0 0 2 * * ?", is left out`,
		`job 2 (j2): its child "99" is no job`,
		"job 2 (j2): it no longer starts job 3, which is left out",
		"job 2 (j2): it lists job 1 twice",
		"job 3 (j3): left out: it is GLUE_SHELL code",
		"job 4 (j4): job 3, which is left out, no longer starts it",
	} {
		assert.Contains(t, strings.Join(result.Notes, "\n"), want)
	}
}

func TestAnyRowsGiveAFileThatApplies(t *testing.T) {
	store, err := sqlstore.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	require.NoError(t, err)
	defer store.Close()
	scheduler := jobs.NewScheduler(store)
	texts := []string{"", " ", "a", "a-2", "a-1", "..", "null", "two\nlines\u2028# x", "\tx\r\n", "\x00", "\xff", strings.Repeat("对", 255)}
	values := map[string][]string{
		"job_desc": texts, "author": texts, "executor_param": texts, "executor_handler": append([]string{"h", "h", "h", "h"}, texts...),
		"job_group":                 {"1", "1", "1", "2"},
		"alarm_email":               {"", "a@example.com,a@example.com；B <b@example.com>", "nobody"},
		"schedule_type":             {"", "CRON", "FIX_RATE", "NONE", "FIX_DELAY"},
		"schedule_conf":             {"", "0", "30", "99999999999", "* * * * * ?", "* * * * *"},
		"misfire_strategy":          {"", "FIRE_ONCE_NOW", "?"},
		"executor_route_strategy":   {"", "SHARDING_BROADCAST"},
		"executor_block_strategy":   {"", "COVER_EARLY", "?"},
		"executor_timeout":          {"-1", "0", "2147483647"},
		"executor_fail_retry_count": {"-1", "2", "2147483647"},
		"child_jobid":               {"", "1", "2,3", "4,1,1"},
		"trigger_status":            {"0", "1"},
	}
	rapid.Check(t, func(r *rapid.T) {
		rows := make([]Row, 5)
		for i := range rows {
			rows[i] = Row{}
			for _, column := range slices.Sorted(maps.Keys(values)) {
				rows[i][column] = rapid.SampledFrom(values[column]).Draw(r, column)
			}
		}
		result := importRows(append(rows, Row{})...)
		assert.Len(r, result.Jobs, 6-result.LeftOut)
		assert.Equal(r, result.LeftOut, strings.Count(strings.Join(result.Notes, "\n"), "): left out: "))

		var file bytes.Buffer
		require.NoError(r, result.Write(&file))
		var set jobfile.Set
		require.NoError(r, set.Read("jobs.yaml", &file))
		assert.Equal(r, result.Jobs, set.Jobs)
		_, err := scheduler.Apply(t.Context(), jobs.PutOptions{DryRun: true}, set.Jobs...)
		assert.NoError(r, err)
	})
}

func TestSources(t *testing.T) {
	for source, want := range map[string]string{
		"mysql://u:p%2Fw@db/xxl_job":   "u p/w db:3306 xxl_job preferred",
		" u:p@w/@tcp(db:3307)/xxl_job": "u p@w/ db:3307 xxl_job preferred",
		"jdbc:mysql://db:3307/xxl_job?useUnicode=true&serverTimezone=Asia/Shanghai&user=u&password=p&sslMode=VERIFY_CA": "u p db:3307 xxl_job true",
	} {
		c, err := mysqlConfig(strings.TrimPrefix(strings.TrimSpace(source), "jdbc:"))
		require.NoError(t, err, source)
		assert.Equal(t, want, strings.Join([]string{c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig}, " "))
	}
	for _, source := range []string{"mysql://u:se#cret@db/x", "mysql://u:secret@db", "postgres://u:se#cret@db/x", "oracle://u:secret@db/x", "u:secret@db:3306/x", "xxl_job"} {
		_, err := databaseAt(source)
		assert.Equal(t, errSource, err, source)
	}
}

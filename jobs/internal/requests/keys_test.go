package requests_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/ledgertest"
	"github.com/punctual/punctual/jobs/internal/requests"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

const key = "k"

func enqueue(t *testing.T, l *ledger.Ledger, params string, keepFirst bool) {
	require.NoError(t, requests.Enqueue(l, model.Request{Job: "mail", Key: key, Params: params, KeepFirst: keepFirst}))
	requests.File(l)
}

// A keyState is what the store has under the key.
type keyState struct {
	request    string // its parameters
	isParked   bool
	run        model.State // empty if none is open
	superseded string
}

func stateOf(s *ledgertest.Store) (state keyState) {
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		name := []storage.Name{{JobID: j.JobID, Text: key}}
		for _, r := range l.Tx.RequestsWithKeys(name) {
			state.request, state.isParked = state.request+r.Params, r.DueAt.Equal(storage.Parked)
		}
		for _, r := range l.Tx.OpenRunsWithKeys(name) {
			state.run, state.superseded = r.State, r.Superseded
		}
	})
	return state
}

func TestWhatAnArrivalDoesToItsKey(t *testing.T) {
	const replaced = "replaced by a newer request"
	for name, c := range map[string]struct {
		prepare                        func(*ledger.Ledger, *ledger.Job)
		request, keepFirst, withdrawal keyState // what each of them leaves
		withdrawn                      int
	}{
		"nothing": {
			prepare: func(*ledger.Ledger, *ledger.Job) {},
			request: keyState{request: "new"}, keepFirst: keyState{request: "new"},
		},
		"a request": {
			prepare: func(l *ledger.Ledger, _ *ledger.Job) { enqueue(t, l, "old", false) },
			request: keyState{request: "new"}, keepFirst: keyState{request: "old"}, withdrawn: 1,
		},
		"a retry": {
			prepare: func(l *ledger.Ledger, j *ledger.Job) {
				l.PlanRetry(ledgertest.StartRequest(l, j, "ant", key), l.Now.Add(time.Hour), "boom", false)
			},
			request: keyState{request: "new"}, keepFirst: keyState{run: model.Retrying}, withdrawn: 1,
		},
		"an attempt": {
			prepare:    func(l *ledger.Ledger, j *ledger.Job) { ledgertest.StartRequest(l, j, "ant", key) },
			request:    keyState{request: "new", isParked: true, run: model.Running, superseded: replaced},
			keepFirst:  keyState{request: "new", isParked: true, run: model.Running},
			withdrawal: keyState{run: model.Running, superseded: "withdrawn"},
		},
	} {
		after := func(arrive func(*ledger.Ledger)) keyState {
			s := ledgertest.New(t, model.Job{Name: "mail"})
			s.Update(c.prepare)
			s.Update(func(l *ledger.Ledger, _ *ledger.Job) { arrive(l) })
			return stateOf(s)
		}
		assert.Equal(t, c.request, after(func(l *ledger.Ledger) { enqueue(t, l, "new", false) }), name)
		assert.Equal(t, c.keepFirst, after(func(l *ledger.Ledger) { enqueue(t, l, "new", true) }), name)
		assert.Equal(t, c.withdrawal, after(func(l *ledger.Ledger) {
			batch, err := requests.NewWithdrawal("mail", []string{key, key})
			require.NoError(t, err)
			require.NoError(t, requests.Accept(l, batch))
			assert.Equal(t, c.withdrawn, requests.File(l), name)
		}), name)
	}
}

func TestAKeysRunsGoOneByOneAndThenItsRequest(t *testing.T) {
	s := ledgertest.New(t, model.Job{Name: "mail"})
	var ids []int64
	s.Update(func(l *ledger.Ledger, j *ledger.Job) {
		enqueue(t, l, "last", false)
		for range 3 {
			rerun := l.Runs.New(j, model.ByRerun, l.Now)
			rerun.IsRequest, rerun.Key = true, key
			requests.Queue(l, rerun)
			ids = append(ids, rerun.ID)
		}
		requests.File(l)
	})
	for _, first := range ids {
		assert.True(t, stateOf(s).isParked)
		s.Update(func(l *ledger.Ledger, j *ledger.Job) {
			for _, r := range l.Runs.Load(storage.OpenFilter{JobID: j.JobID}) {
				assert.Equal(t, r.ID != first, r.AttemptDue.Equal(storage.Parked))
			}
			l.End(l.Runs.Open(first), model.Succeeded, "")
			requests.File(l)
		})
	}
	assert.Equal(t, keyState{request: "last"}, stateOf(s))
}

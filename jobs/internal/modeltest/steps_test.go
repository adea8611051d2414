package modeltest

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs"
)

// step does one random thing to the cluster and to the model. What is listed more often
// is done more often.
func (t *trial) step() {
	pick(t,
		t.operate, t.operate, t.operate, t.operate, t.operate, t.operate, t.operate, t.operate,
		t.finishOne, t.finishOne, t.finishOne, t.finishOne, t.finishOne, t.finishOne, t.finishOne, t.finishOne,
		t.wait, t.wait, t.wait,
		t.loseNode,
	)()
	if t.oneIn(2) {
		t.compareTotals()
	}
}

// operate makes a few calls of the API before any node can act on the first. Mostly no
// query comes between them, so what a transaction has committed is still in the inbox.
func (t *trial) operate() {
	t.act(func() {
		for range pick(t, 1, 2, 3) {
			t.callAPI()
			t.m.noteReadiness()
			if t.oneIn(8) {
				t.compareTotals()
			}
		}
	})
}

func (t *trial) wait() { t.pass(pick[time.Duration](t, 1, 1, 2, 5) * time.Second) }

// finishOne has a handler return. Just before that, a transaction may commit for its key.
func (t *trial) finishOne() {
	r := t.drawRun((*run).isRunning)
	if r == nil {
		t.wait()
		return
	}
	t.finish(r, t.drawOutcome(), func() { t.maybeCommitForKeyOf(r) })
}

func (t *trial) drawOutcome() outcome {
	return pick(t, success, success, success, success, failure, failure, failure, permanentFailure, postponement)
}

func (t *trial) maybeCommitForKeyOf(r *run) {
	if r.key == "" || t.oneIn(2) {
		return
	}
	if t.oneIn(3) {
		t.withdraw(r.job, []string{r.key}, committed)
		return
	}
	request := t.drawRequest(r.job)
	request.Key, request.KeepFirst = r.key, t.oneIn(2)
	t.enqueue([]jobs.Request{request}, committed)
}

var errBoom = errors.New("boom")

var results = map[outcome]error{
	success:          nil,
	failure:          errBoom,
	permanentFailure: errorhandling.Permanent(errBoom),
	postponement:     jobs.Postpone(postponeBy),
}

func (t *trial) finish(r *run, o outcome, lastly func()) {
	call := t.handlers[r.id]
	require.Equal(t, r.canceling, errors.Is(context.Cause(call.ctx), jobs.ErrCanceled), "whether the context of %v is canceled", r)
	t.release(call, results[o], lastly)
	t.Logf("%v returns a %s", r, o)
	t.m.noteReadiness()
	t.m.finish(r, o)
	t.settle()
}

// loseNode has a node declared dead. When its runs have been recovered, its handlers
// return after all, and that must change nothing.
func (t *trial) loseNode() {
	index := t.m.round % nodeCount
	dead := t.nodes[index]
	var orphans []*call
	t.act(func() {
		for _, r := range t.m.runsOn(dead.name) {
			orphans = append(orphans, t.handlers[r.id])
			t.maybeCommitForKeyOf(r)
			t.m.noteReadiness()
		}
		t.Logf("%s dies", dead.name)
		t.kill(index)
		t.m.loseNode(dead.name)
	})
	for _, call := range orphans {
		require.ErrorIs(t, t.succeedIn(call, true), jobs.ErrEnded, "SucceedTx on a dead node")
		t.release(call, results[t.drawOutcome()], func() {})
	}
	dead.stop()
	require.NoError(t, dead.stopped())
	t.settle()
}

func (t *trial) succeedIn(call *call, commits bool) error {
	return t.transact(commits, func(tx *sql.Tx) error { return call.node.SucceedTx(context.WithoutCancel(call.ctx), tx) })
}

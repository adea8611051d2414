package main

import (
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/jobs"
)

// workersAtOnce is what River's own benchmark uses.
const workersAtOnce = 2000

// A payload is one piece of work. All queues carry it as JSON.
type payload struct {
	User int       `json:"user"`
	Due  time.Time `json:"due,omitzero"`
	Text string    `json:"text,omitempty"`
}

// A setup is what a queue does with its payloads.
type setup struct {
	jobs        int // how many jobs the users are spread over; River keeps to one queue, which suits it best
	concurrency int
	keyed       bool
	failsOnce   bool

	tenants           int // how many tenants the users are spread over
	tenantConcurrency int
	rate              jobs.Rate
}

func (s setup) tenantOf(item payload) string {
	if s.tenants == 0 {
		return ""
	}
	return strconv.Itoa(item.User % s.tenants)
}

// A queue is Punctual or a peer, on a database of its own.
type queue interface {
	add(...payload) error
	addInTransaction(...payload) error
	// addHistory stores so many runs that succeeded in the last hours.
	addHistory(count int) error
	// work runs handlers for as long as during takes. It calls handle for each success.
	work(handle func(payload), during func() error) error
	// running reports whether any outcome is yet to be stored.
	running() (bool, error)
	close() error
}

var errFirstAttempt = errors.New("the first attempt fails")

// untilAllSucceed starts the handlers and calls send. It returns how many of total
// succeed in a second, up to when the last outcome is stored.
func untilAllSucceed(q queue, total int, send func() error) (rate float64, err error) {
	var calls atomic.Int64
	called := make(chan struct{})
	handle := func(payload) {
		if calls.Add(1) == int64(total) {
			close(called)
		}
	}
	began := time.Now()
	err = q.work(handle, func() error {
		if send != nil {
			began = time.Now()
			if err := send(); err != nil {
				return err
			}
		}
		<-called
		for {
			if running, err := q.running(); !running || err != nil {
				rate = perSecond(total, began)
				return err
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
	return rate, err
}

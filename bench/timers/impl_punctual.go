package main

import (
	"context"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

// Both layers run with default options: the defaults are what users get.
func init() {
	impls["executor"] = func(int) Executor { return viaExecutor{executor.New()} }
	impls["facade"] = func(int) Executor { return viaFacade{facade.New()} }
	impls["AddDelayTask"] = func(int) Executor { return viaDates{viaFacade{facade.New()}} }
	impls["AddEvery"] = func(int) Executor { return viaIntervals{viaFacade{facade.New()}} }
}

type viaExecutor struct{ e *executor.ScheduledExecutor }

func (v viaExecutor) After(d time.Duration, fn *Job) Handle { return must(v.e.Schedule(d, fn.Ctx)) }
func (v viaExecutor) Cancel(h Handle)                       { h.(*executor.Future).Cancel() }
func (v viaExecutor) Close()                                { check(v.e.Shutdown(context.Background())) }

func (v viaExecutor) Every(period time.Duration, fn *Job) Handle {
	return must(v.e.ScheduleAtFixedRate(period, period, fn.Ctx))
}

type viaFacade struct{ s *facade.Schedule }

func (v viaFacade) After(d time.Duration, fn *Job) Handle { return must(v.s.AddDelay(d, fn.Ctx)) }
func (v viaFacade) Every(d time.Duration, fn *Job) Handle { return must(v.s.AddEvery(d, fn.Ctx)) }
func (v viaFacade) Cancel(h Handle)                       { h.(*facade.Handle).Cancel() }
func (v viaFacade) Close()                                { check(v.s.Shutdown(context.Background())) }

// These two put other kinds of task through the loads that only add and cancel.
type (
	viaDates     struct{ viaFacade }
	viaIntervals struct{ viaFacade }
)

func (v viaIntervals) After(d time.Duration, fn *Job) Handle { return v.Every(d, fn) }

func (v viaDates) After(d time.Duration, fn *Job) Handle {
	return must(v.s.AddDelayTask(start.Add(d), fn.Ctx))
}

package main

import (
	"time"

	netresearch "github.com/netresearch/go-cron"
	"github.com/reugn/go-quartz/quartz"
	robfig "github.com/robfig/cron/v3"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// A library compiles a six-field expression, seconds first.
type library struct {
	name  string
	parse func(expr string, loc *time.Location) (timeutil.Rule, error)
}

var (
	robfigParser = robfig.NewParser(robfig.Second | robfig.Minute | robfig.Hour | robfig.Dom | robfig.Month | robfig.Dow)

	// Without its cache, which would make Parse a map look-up.
	netresearchParser = netresearch.MustNewParser(netresearch.Second | netresearch.Minute | netresearch.Hour |
		netresearch.Dom | netresearch.Month | netresearch.Dow | netresearch.Extended)
)

// libraries has Punctual first. It detects the dialect, as it does by default.
var libraries = []library{
	{"Punctual", func(expr string, loc *time.Location) (timeutil.Rule, error) {
		return cron.Parse(expr, cron.WithLocation(loc))
	}},
	{"robfig/cron", func(expr string, _ *time.Location) (timeutil.Rule, error) {
		return robfigParser.Parse(expr)
	}},
	{"netresearch/go-cron", func(expr string, _ *time.Location) (timeutil.Rule, error) {
		return netresearchParser.Parse(expr)
	}},
	{"go-quartz", func(expr string, loc *time.Location) (timeutil.Rule, error) {
		trigger, err := quartz.NewCronTriggerWithLoc(expr, loc)
		return quartzRule{trigger}, err
	}},
}

type quartzRule struct{ trigger *quartz.CronTrigger }

func (q quartzRule) Next(after time.Time) time.Time {
	next, err := q.trigger.NextFireTime(after.UnixNano())
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, next)
}

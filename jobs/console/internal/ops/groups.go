package ops

import (
	"context"

	"github.com/punctual/punctual/jobs"
)

// Groups returns none to a user with chosen apps, since groups span apps.
func (a Actor) Groups(ctx context.Context) ([]string, error) {
	if !a.User.SeesAll() {
		return nil, nil
	}
	return a.scheduler.Groups(ctx)
}

func (a Actor) PauseGroup(ctx context.Context, group string) error {
	return a.setGroupPaused(ctx, group, true, "paused group", a.scheduler.PauseGroup)
}

func (a Actor) ResumeGroup(ctx context.Context, group string) error {
	return a.setGroupPaused(ctx, group, false, "resumed group", a.scheduler.ResumeGroup)
}

func (a Actor) setGroupPaused(ctx context.Context, group string, paused bool, action string, set func(context.Context, string) error) error {
	if err := a.mustSeeAll("a group"); err != nil {
		return err
	}
	members, err := a.scheduler.List(ctx, jobs.JobQuery{Group: group, Limit: 1})
	if err != nil {
		return err
	}
	if len(members.Jobs) > 0 && members.Jobs[0].GroupPaused == paused {
		return set(ctx, group) // no change, so nothing for the trail
	}
	return a.recordIfDone(ctx, set(ctx, group), action, group, "")
}

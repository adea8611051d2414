package ops

import (
	"context"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/each"
)

// Groups returns none to a user with chosen apps, since groups span apps.
func (a Actor) Groups(ctx context.Context) ([]string, error) {
	if !a.User.SeesAll() {
		return nil, nil
	}
	return a.scheduler.Groups(ctx)
}

func (a Actor) PauseGroup(ctx context.Context, group string) error {
	return a.setGroupPaused(ctx, group, true, pausedGroup, a.scheduler.PauseGroup)
}

func (a Actor) ResumeGroup(ctx context.Context, group string) error {
	return a.setGroupPaused(ctx, group, false, resumedGroup, a.scheduler.ResumeGroup)
}

func (a Actor) setGroupPaused(ctx context.Context, group string, paused bool, action string, set func(context.Context, string) error) error {
	if err := a.mustSeeAll("a group"); err != nil {
		return err
	}
	members, err := a.JobsMatching(ctx, jobs.JobQuery{Group: group})
	if err != nil {
		return err
	}
	if err := set(ctx, group); err != nil {
		return err
	}
	if wasSoAlready := len(members) > 0 && members[0].GroupPaused == paused; !wasSoAlready {
		a.recordGroup(ctx, action, group, each.Map(members, func(job jobs.JobInfo) string { return job.Name }))
	}
	return nil
}

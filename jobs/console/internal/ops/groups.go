package ops

import "context"

// Groups returns none to a user with chosen apps, since groups span apps.
func (a Actor) Groups(ctx context.Context) ([]string, error) {
	if !a.User.SeesAll() {
		return nil, nil
	}
	return a.scheduler.Groups(ctx)
}

func (a Actor) PauseGroup(ctx context.Context, group string) error {
	return a.changeShared(ctx, "a group", group, "paused group", a.scheduler.PauseGroup)
}

func (a Actor) ResumeGroup(ctx context.Context, group string) error {
	return a.changeShared(ctx, "a group", group, "resumed group", a.scheduler.ResumeGroup)
}

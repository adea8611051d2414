package alert

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert/internal/outbox"
	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/notice"
)

// compose makes one message of some entries. more counts the notices for which the outbox had no room.
func (a *Alerts) compose(ctx context.Context, channel Channel, entries []outbox.Entry, more int) send.Message {
	message := send.Message{More: more, MoreLink: a.link("/runs", url.Values{"state": {string(jobs.Failed)}})}
	for _, entry := range entries {
		n := entry.Notice
		alert := send.Alert{Event: n.Event, Text: headline(n), Job: n.Job, App: n.App, Count: entry.Count}
		if entry.Bare {
			message.MoreLink = ""
		} else {
			alert.Text, alert.Owner, alert.Link = alert.Text+details(n), n.Owner, a.linkTo(n)
		}
		message.Alerts = append(message.Alerts, alert)
	}
	if first := entries[0].Notice; channel.Kind == Webhook && first.RunID != 0 {
		message.Alerts[0].Run = a.runOf(ctx, first)
	}
	return message
}

func headline(n notice.Notice) string {
	switch n.Event {
	case notice.Failed:
		return fmt.Sprintf("Job %s failed (run %d, attempt %d)", n.Job, n.RunID, n.Attempt)
	case notice.Recovered:
		return fmt.Sprintf("Job %s has recovered (run %d)", n.Job, n.RunID)
	case notice.Missed:
		return fmt.Sprintf("Job %s missed its time (run %d)", n.Job, n.RunID)
	case notice.Stuck:
		return fmt.Sprintf("Job %s is stuck (run %d)", n.Job, n.RunID)
	case notice.Slow:
		return fmt.Sprintf("Job %s is slow (run %d)", n.Job, n.RunID)
	case notice.AppDown:
		return fmt.Sprintf("App %s has no live worker", n.App)
	}
	return fmt.Sprintf("App %s has a live worker again", n.App)
}

func details(n notice.Notice) (text string) {
	if n.Detail != "" {
		text = ": " + n.Detail
	}
	if n.Misrouted != "" {
		text += " [" + n.Misrouted + "]"
	}
	return text
}

func (a *Alerts) linkTo(n notice.Notice) string {
	if n.RunID == 0 {
		return a.link("/workers", nil)
	}
	return a.link("/runs/"+strconv.FormatInt(n.RunID, 10), nil)
}

// runOf returns the run's record. If that cannot be read, it makes one from the notice.
func (a *Alerts) runOf(ctx context.Context, n notice.Notice) *jobs.Run {
	run, err := a.scheduler.GetRun(ctx, n.RunID)
	if err != nil {
		run = jobs.Run{ID: n.RunID, Job: n.Job, App: n.App, Attempt: n.Attempt}
		if n.Event == notice.Failed {
			run.State, run.Message, run.Ended = jobs.Failed, n.Detail, n.At
		}
	}
	run.Params = "" // they may hold secrets
	return &run
}

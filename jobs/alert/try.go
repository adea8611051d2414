package alert

import (
	"context"
	"fmt"
	"strings"

	"github.com/punctual/punctual/jobs/alert/internal/send"
	"github.com/punctual/punctual/jobs/internal/check"
)

// Test sends a message to a channel now, and for [Email] a letter to each
// recipient. A refusal is no error: it is in the delivery's Problem, which
// then says who got the message and who did not.
func (a *Alerts) Test(ctx context.Context, name string) (Delivery, error) {
	var channel Channel
	err := a.read(ctx, func(v *view) error {
		var exists bool
		channel, exists = a.findChannel(v, check.Lookup(name))
		if !exists {
			return noSuchChannel(name)
		}
		return nil
	})
	if err != nil {
		return Delivery{}, err
	}
	message := send.Message{Alerts: []send.Alert{{Event: "test", Text: "This is a test of the channel " + channel.Name, Count: 1, Link: a.link("/", nil)}}}
	r := round{Alerts: a}
	var tried []Delivery
	for _, to := range channel.destinations() {
		failure := r.send(ctx, channel, to, message)
		if failure != nil && ctx.Err() != nil {
			return Delivery{}, ctx.Err()
		}
		tried = append(tried, a.newDelivery(message, to, failure))
	}
	return sumUp(tried), a.update(ctx, func(c change) error {
		if current, exists := a.findChannel(c.view, channel.Name); exists {
			for _, delivery := range tried {
				c.addDelivery(current, delivery)
			}
		}
		return nil
	})
}

// sumUp makes one delivery of all those of a test.
func sumUp(tried []Delivery) Delivery {
	var reached, problems []string
	unreached := map[string][]string{} // addresses, by their problem
	for _, d := range tried {
		if !d.failed() {
			reached = append(reached, d.Address)
			continue
		}
		if unreached[d.Problem] == nil {
			problems = append(problems, d.Problem)
		}
		unreached[d.Problem] = append(unreached[d.Problem], d.Address)
	}
	sum := Delivery{Time: tried[0].Time, Summary: tried[0].Summary, Alerts: 1}
	if len(problems) == 0 {
		return sum
	}
	if len(reached) == 0 && len(problems) == 1 {
		sum.Problem = "the test message did not arrive: " + problems[0]
		return sum
	}
	for i, problem := range problems {
		problems[i] = fmt.Sprintf("%s (%s)", strings.Join(unreached[problem], ", "), problem)
	}
	if len(reached) == 0 {
		reached = []string{"nobody"}
	}
	sum.Problem = fmt.Sprintf("the test message reached %s. It did not reach %s", strings.Join(reached, ", "), strings.Join(problems, "; "))
	return sum
}

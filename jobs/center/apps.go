package center

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

// App is a program whose workers run jobs. It is listed while a job names it, and for
// a day after its last worker has gone. After [Center.PutApp] or [Center.RotateToken]
// it is listed until it is deleted.
type App struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"` // its fixed addresses; if there are any, no other worker gets runs
	OwnToken  bool     `json:"ownToken"`            // false if it uses the shared worker token
	Workers   []Worker `json:"workers"`             // sorted by address
}

// Worker is one process of an app, as this center sees it.
type Worker struct {
	Address   string    `json:"address"`
	Fixed     bool      `json:"fixed"`              // whether its address is one of App.Addresses
	Heartbeat time.Time `json:"heartbeat,omitzero"` // zero if it has not registered
	Alive     bool      `json:"alive"`              // whether it gets runs
	Problem   string    `json:"problem,omitempty"`  // why it does not
	Handlers  []string  `json:"handlers,omitempty"` // up to 200, from a Go worker
}

// Apps lists every app, by name.
func (c *Center) Apps(ctx context.Context) ([]App, error) {
	if err := c.directory.refresh(ctx); err != nil {
		return nil, err
	}
	named, err := c.scheduler.Apps(ctx)
	if err != nil {
		return nil, err
	}
	return c.directory.describe(slices.DeleteFunc(named, func(name string) bool { return name == "" })), nil
}

// App returns one app, or [jobs.ErrNotFound].
func (c *Center) App(ctx context.Context, name string) (App, error) {
	apps, err := c.Apps(ctx)
	if err != nil {
		return App{}, err
	}
	if i := slices.IndexFunc(apps, func(app App) bool { return app.Name == strings.TrimSpace(name) }); i >= 0 {
		return apps[i], nil
	}
	return App{}, fmt.Errorf("app %.200q: %w", name, jobs.ErrNotFound)
}

func (d *directory) describe(names []string) []App {
	d.mu.RLock()
	defer d.mu.RUnlock()
	names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(d.apps)), maps.Keys(d.lastListed))
	slices.Sort(names)
	apps := []App{}
	for _, name := range slices.Compact(names) {
		record := d.apps[name]
		app := App{Name: name, Addresses: slices.Clone(record.Addresses), OwnToken: record.Token != "", Workers: []Worker{}}
		for _, w := range d.listed[name] {
			h := w.state()
			described := Worker{Address: w.client.Address, Fixed: len(record.Addresses) > 0, Heartbeat: h.heartbeat, Alive: true, Handlers: h.pulse.Handlers}
			if problem := h.whyDown(); problem != nil {
				described.Alive, described.Problem = false, problem.Error()
			}
			app.Workers = append(app.Workers, described)
		}
		apps = append(apps, app)
	}
	return apps
}

// PutApp creates an app or replaces its fixed addresses, leaving out blank ones. An
// app with no fixed address sends its runs to the workers that register. The app's
// token does not change.
func (c *Center) PutApp(ctx context.Context, name string, addresses []string) error {
	if len(addresses) > maxAppWorkers {
		return invalid("addresses", fmt.Sprintf("there are %d; the limit is %d", len(addresses), maxAppWorkers))
	}
	var fixed []string
	for i, address := range addresses {
		if strings.TrimSpace(address) == "" {
			continue
		}
		address, err := peer.CleanAddress(address)
		if err != nil {
			return invalid(fmt.Sprintf("addresses[%d]", i), err.Error())
		}
		fixed = append(fixed, address)
	}
	slices.Sort(fixed)
	fixed = slices.Compact(fixed)
	return c.changeApp(ctx, name, func(app *appRecord) { app.Addresses = fixed })
}

// WorkerToken returns the token that an app's workers need now. Use it to start a
// worker inside the center's own program.
func (c *Center) WorkerToken(app string) string {
	c.directory.mu.RLock()
	defer c.directory.mu.RUnlock()
	return c.directory.tokenLocked(strings.TrimSpace(app))
}

// RotateToken gives an app a new token of its own, creating the app if need be. The
// old token stops working for the app at once on this center, and within a second on
// the others. The app's workers get no runs, and their results are refused, until they
// have the new one.
func (c *Center) RotateToken(ctx context.Context, app string) (string, error) {
	token := rand.Text()
	if err := c.changeApp(ctx, app, func(app *appRecord) { app.Token = token }); err != nil {
		return "", err
	}
	return token, nil
}

// DeleteApp forgets an app's fixed addresses and token. It fails with
// [jobs.ErrConflict] while jobs name the app, because anyone with the shared token
// could then take their runs. The app comes back if a worker registers for it with the
// shared token.
func (c *Center) DeleteApp(ctx context.Context, name string) error {
	app, err := c.App(ctx, name)
	if err != nil {
		return err
	}
	if page, err := c.scheduler.List(ctx, jobs.JobQuery{Apps: []string{app.Name}, Limit: 1}); err != nil {
		return err
	} else if len(page.Jobs) > 0 {
		return fmt.Errorf("%w: job %q still uses app %q", jobs.ErrConflict, page.Jobs[0].Name, app.Name)
	}
	for _, w := range c.directory.workersOf(app.Name) {
		if err := records.In(c.scheduler, workerRecords).Delete(ctx, w.key); err != nil {
			return err
		}
	}
	if err := records.In(c.scheduler, appRecords).Delete(ctx, app.Name); err != nil {
		return err
	}
	c.directory.mu.Lock()
	delete(c.directory.lastListed, app.Name)
	c.directory.mu.Unlock()
	return c.directory.refresh(ctx)
}

func (c *Center) changeApp(ctx context.Context, name string, change func(*appRecord)) error {
	name, err := cleanAppName("name", name)
	if err != nil {
		return err
	}
	stored := records.In(c.scheduler, appRecords)
	for {
		var app appRecord
		record, err := stored.Get(ctx, name)
		if err == nil {
			err = json.Unmarshal(record.Value, &app)
		}
		if err != nil && !errors.Is(err, jobs.ErrNotFound) {
			return err
		}
		change(&app)
		if record.Value, err = json.Marshal(app); err != nil {
			return err
		}
		record.Key = name
		if _, err = stored.Put(ctx, record); err == nil {
			return c.directory.refresh(ctx)
		} else if !errors.Is(err, jobs.ErrConflict) {
			return err
		}
	}
}

func cleanAppName(field, name string) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" || len(name) > jobs.MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", invalid(field, fmt.Sprintf("must be one line of text, of 1 to %d bytes", jobs.MaxName))
	}
	return name, nil
}

func invalid(field, problem string) error { return &jobs.FieldError{Field: field, Problem: problem} }

package xxl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/peer"
	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	heartbeatEvery = 10 * time.Second
	drainingEvery  = 3 * time.Second
	retryEvery     = time.Second
	callTimeout    = 5 * time.Second
)

// centers makes a worker's calls to the centers of its cluster.
type centers struct {
	clients   []wire.Client
	preferred int    // the index of the client that last took results; only deliver's goroutine uses it
	address   string // the worker's
	logger    *slog.Logger
	close     func()
}

func newCenters(config Config, address string) *centers {
	c := &centers{address: address, logger: config.Logger, close: func() {}}
	transport := config.Transport
	if transport == nil {
		own := peer.NewTransport()
		transport, c.close = own, own.CloseIdleConnections
	}
	for _, center := range config.Centers {
		c.clients = append(c.clients, wire.Client{Transport: transport, Address: center, App: config.App, Token: config.Token})
	}
	return c
}

// stayRegistered sends heartbeats until ctx ends, and then deregisters the worker. It
// calls every center, so that none has to wait to see the change in the store.
func (c *centers) stayRegistered(ctx context.Context, drained <-chan struct{}) {
	var all sync.WaitGroup
	for _, client := range c.clients {
		all.Go(func() { c.heartbeat(ctx, client) })
	}
	all.Wait()
	// All heartbeats have ended first. A late one at one center could otherwise undo
	// the deregistration at another.
	for _, client := range c.clients {
		all.Go(func() {
			if err := c.announce(client.Deregister); err != nil {
				c.logger.Warn("cannot deregister from the center", "center", client.Address, "error", err)
			}
			c.reportDraining(client, drained)
		})
	}
	all.Wait()
}

// reportDraining calls a center until the last handler has returned. That shows that
// this process is alive, even if its port has closed, so the center does not start its
// attempts elsewhere.
func (c *centers) reportDraining(client wire.Client, drained <-chan struct{}) {
	for {
		select {
		case <-drained:
			return
		case <-time.After(drainingEvery):
			_ = c.announce(client.Draining) // an xxl-job center has no such call
		}
	}
}

func (c *centers) heartbeat(ctx context.Context, client wire.Client) {
	var failing bool
	for first := true; ; first = false {
		err := c.announce(client.Register)
		wait := heartbeatEvery
		if err != nil {
			wait = retryEvery
		}
		if err != nil && !failing {
			c.logger.Warn("cannot register with the center; retrying", "center", client.Address, "error", err)
		} else if err == nil && (first || failing) {
			c.logger.Info("registered with the center", "center", client.Address, "app", client.App, "address", c.address)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (c *centers) announce(call func(context.Context, string) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return call(ctx, c.address)
}

// deliver sends the journal's results to a center as they come, and tries again after
// a failure. Once drained is closed, it makes one last try and returns.
func (c *centers) deliver(journal *journal, logs logStore, drained <-chan struct{}) {
	var failing, last bool
	for {
		err := c.flush(journal, logs)
		wake, retry := journal.wake, (<-chan time.Time)(nil)
		if err != nil {
			journal.sync()
			if !failing || last {
				c.logger.Warn("cannot deliver results; they are kept until a center takes them", "error", err)
			}
			wake, retry = nil, time.After(retryEvery)
		}
		if failing = err != nil; last {
			return
		}
		select {
		case <-wake:
		case <-retry:
		case <-drained:
			last = true
		}
	}
}

func (c *centers) flush(journal *journal, logs logStore) error {
	for batch := journal.batch(); len(batch) > 0; batch = journal.batch() {
		batch = logs.withLogEnds(batch)
		if err := c.callback(batch); err != nil {
			return err
		}
		journal.acknowledge(batch)
	}
	return nil
}

// callback offers a batch to each center until one takes it.
func (c *centers) callback(batch []wire.Result) error {
	var failures []error
	first := c.preferred
	for i := range c.clients {
		index := (first + i) % len(c.clients)
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		err := c.clients[index].Callback(ctx, batch)
		cancel()
		if err == nil {
			c.preferred = index
			return nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", c.clients[index].Address, err))
	}
	return errors.Join(failures...)
}

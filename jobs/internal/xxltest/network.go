// Package xxltest holds what the tests of the worker and the center share: a
// network in memory and recordings of real xxl-job traffic.
package xxltest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"testing"

	"github.com/punctual/punctual/internal/peer"
)

// Network connects HTTP clients and servers through pipes, so that they can run
// under testing/synctest and no address is ever really dialed.
type Network struct {
	Transport *http.Transport

	t         *testing.T
	listeners sync.Map // of *listener, by host and port
}

// NewNetwork returns a network that lasts until the test ends.
func NewNetwork(t *testing.T) *Network {
	n := &Network{Transport: peer.NewTransport(), t: t}
	n.Transport.DialContext = n.dial
	t.Cleanup(n.Transport.CloseIdleConnections)
	return n
}

// Listen takes over an address such as "worker:1".
func (n *Network) Listen(address string) net.Listener {
	l := &listener{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
	n.listeners.Store(address, l)
	return l
}

// Serve answers at address until kill is called or the test ends.
func (n *Network) Serve(address string, handler http.Handler) (kill func()) {
	server, l := &http.Server{Handler: handler}, n.Listen(address)
	go func() { _ = server.Serve(l) }()
	kill = func() { _, _ = l.Close(), server.Close() }
	n.t.Cleanup(kill)
	return kill
}

func (n *Network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	if found, ok := n.listeners.Load(address); ok {
		l := found.(*listener)
		client, server := net.Pipe()
		select {
		case l.conns <- server:
			return client, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.closed:
		}
	}
	return nil, fmt.Errorf("dial %s: %w", address, syscall.ECONNREFUSED)
}

type listener struct {
	address string
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr  { return l }
func (l *listener) Network() string { return "pipe" }
func (l *listener) String() string  { return l.address }

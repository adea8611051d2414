package worker

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/punctual/punctual/internal/peer"
)

// ListenFor opens a free port that the centers can reach, and writes its number
// into dir. Later starts open that port again, because a center asks for a run's
// log at the address that ran it.
func ListenFor(centers []string, dir string) (net.Listener, error) {
	host := hostFor(centers)
	note := filepath.Join(dir, "port")
	port, err := os.ReadFile(note)
	if err == nil {
		if listener, err := net.Listen("tcp", host+":"+string(port)); err == nil {
			return listener, nil
		}
		return net.Listen("tcp", host+":0") // the port is taken for now; the next start tries it again
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return nil, err
	}
	_, chosen, _ := net.SplitHostPort(listener.Addr().String())
	if err := os.WriteFile(note, []byte(chosen), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// hostFor chooses loopback if every center is on loopback, and else every interface.
func hostFor(centers []string) string {
	if slices.ContainsFunc(centers, isElsewhere) {
		return ""
	}
	return "127.0.0.1"
}

func isElsewhere(center string) bool {
	address, _ := peer.CleanAddress(center) // Serve reports a bad address later
	return address != "" && !peer.IsLoopback(address)
}

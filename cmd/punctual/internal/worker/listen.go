package worker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/punctual/punctual/internal/peer"
)

// DefaultDir is a folder for this file in the user's cache.
func (w *Worker) DefaultDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("name a folder for the worker's logs with --worker-dir: %w", err)
	}
	id := sha256.Sum256([]byte(w.path))
	return filepath.Join(cache, "punctual", fmt.Sprintf("worker-%x", id[:8])), nil
}

// ListenFor opens a free port that the centers can reach. At later starts with
// the same dir it opens the same one, since a center asks for a run's log at the
// address that ran it.
func ListenFor(centers []string, dir string) (net.Listener, error) {
	host := hostFor(centers)
	note := filepath.Join(dir, "port")
	port, err := os.ReadFile(note)
	if err == nil {
		if listener, err := net.Listen("tcp", host+":"+string(port)); err == nil {
			return listener, nil
		}
		return net.Listen("tcp", host+":0") // the note stays, for when its port is free again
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

// hostFor keeps the worker off the network unless a center is on it.
func hostFor(centers []string) string {
	if slices.ContainsFunc(centers, isElsewhere) {
		return ""
	}
	return "127.0.0.1"
}

func isElsewhere(center string) bool {
	address, _ := peer.CleanAddress(center) // Serve refuses a bad one
	return address != "" && !peer.IsLoopback(address)
}

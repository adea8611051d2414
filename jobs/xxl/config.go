package xxl

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/internal/peer"
)

// Config describes a worker. App, Token and Centers are required.
type Config struct {
	// App is the name that jobs use for this program's workers.
	App string
	// Token is the secret that the worker shares with the center. Each checks it on the
	// other's calls.
	Token string
	// Centers are the base URLs of one cluster's centers. Any of them that
	// answers will do.
	Centers []string

	// Address is the base URL at which centers reach this worker. [Worker.Run]
	// needs it; otherwise it defaults to the address that the worker listens on.
	Address string
	// Dir holds unacknowledged results and the runs' logs, for one worker at a
	// time. The default is a folder for this app and address in [os.UserCacheDir].
	Dir string
	// LogRetention is how long the runs' logs are kept. The default is 30 days.
	LogRetention time.Duration
	// DrainTimeout is how long a stopping worker waits for its runs before it
	// cancels them. The default is 30 seconds.
	DrainTimeout time.Duration

	// TLS, if set, makes a worker that listens by itself serve HTTPS.
	TLS *tls.Config
	// Transport carries calls to centers. Set it to use a proxy, or to trust a private
	// certificate authority.
	Transport http.RoundTripper
	// Logger gets the worker's own troubles, and its failed runs. The default is
	// [slog.Default].
	Logger *slog.Logger
	// ErrorHandler, if set, gets the failed runs in place of Logger.
	ErrorHandler errorhandling.Handler
	// Tracer, if set, records a span for each attempt. Get one from metrics.TraceWorker.
	Tracer event.Tracer
}

// clean checks the configuration and fills in defaults.
func (c Config) clean() (Config, error) {
	var err error
	if c.App = strings.TrimSpace(c.App); c.App == "" || strings.ContainsFunc(c.App, unicode.IsControl) {
		return c, fmt.Errorf("Config.App: %q is not a name", c.App)
	}
	if c.Token, err = peer.CleanToken(c.Token); err != nil {
		return c, fmt.Errorf("Config.Token: %w", err)
	}
	if len(c.Centers) == 0 {
		return c, errors.New("Config.Centers: give at least one address")
	}
	centers := make([]string, len(c.Centers))
	for i, center := range c.Centers {
		if centers[i], err = peer.CleanAddress(center); err != nil {
			return c, fmt.Errorf("Config.Centers[%d]: %w", i, err)
		}
	}
	c.Centers = centers
	if c.Address != "" {
		if c.Address, err = peer.CleanAddress(c.Address); err != nil {
			return c, fmt.Errorf("Config.Address: %w", err)
		}
	}
	if c.LogRetention < 0 || c.DrainTimeout < 0 {
		return c, errors.New("Config.LogRetention and Config.DrainTimeout cannot be negative")
	}
	c.LogRetention = cmp.Or(c.LogRetention, 30*24*time.Hour)
	c.DrainTimeout = cmp.Or(c.DrainTimeout, 30*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c, nil
}

// advertised returns the address to register for a listener.
func (c Config) advertised(listening net.Addr) (string, error) {
	if c.Address != "" {
		return c.Address, nil
	}
	host, port, err := net.SplitHostPort(listening.String())
	if err == nil && net.ParseIP(host).IsUnspecified() {
		host, err = hostFacing(c.Centers[0])
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell this worker's address, so set Config.Address: %w", err)
	}
	scheme := "http://"
	if c.TLS != nil {
		scheme = "https://"
	}
	return peer.CleanAddress(scheme + net.JoinHostPort(host, port))
}

// hostFacing returns the local address that routes to center. It connects a UDP socket
// to find out, which sends no packet.
func hostFacing(center string) (string, error) {
	u, err := url.Parse(center)
	if err != nil {
		return "", err
	}
	conn, err := net.Dial("udp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	host, _, err := net.SplitHostPort(conn.LocalAddr().String())
	return host, err
}

func (c Config) dirFor(address string) (string, error) {
	if c.Dir != "" {
		return c.Dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no default folder, so set Config.Dir: %w", err)
	}
	id := sha256.Sum256([]byte(c.App + " " + address))
	return filepath.Join(cache, "punctual", fmt.Sprintf("worker-%x", id[:8])), nil
}

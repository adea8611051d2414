// Package peer holds what a center, a worker and the command need to reach one
// another: addresses, tokens and the HTTP transport.
package peer

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// The longest address and token, in bytes.
const (
	MaxAddress = 255
	MaxToken   = 255
)

// CleanAddress returns a peer's base URL in the one form that Punctual compares
// and stores: with a scheme, a lower-case host and a final slash.
func CleanAddress(address string) (string, error) {
	address = strings.TrimSpace(address)
	if len(address) > MaxAddress {
		return "", fmt.Errorf("the address is over the limit of %d bytes", MaxAddress)
	}
	if strings.ContainsAny(address, "@?#") { // not quoted, as it may hold a password
		return "", errors.New("an address cannot have a user, a query or a fragment")
	}
	full := address
	if !strings.Contains(full, "://") {
		full = "http://" + full
	}
	u, err := url.Parse(full)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%q is not an address such as http://10.0.0.5:9999", address)
	}
	u.Host = strings.ToLower(u.Host)
	return strings.TrimRight(u.String(), "/") + "/", nil
}

// CleanToken trims a secret and refuses one that is empty, well known or unfit
// for a header. The error never repeats a secret.
func CleanToken(token string) (string, error) {
	token = strings.TrimSpace(token)
	switch {
	case token == "":
		return "", errors.New("the token is empty")
	case token == "default_token":
		return "", errors.New("the token is xxl-job's published default; choose a secret one")
	case len(token) > MaxToken:
		return "", fmt.Errorf("the token is over the limit of %d bytes", MaxToken)
	case strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", errors.New("the token may hold only printable ASCII")
	}
	return token, nil
}

// NewTransport returns a transport that uses no proxy and keeps enough
// connections to each peer for a burst.
func NewTransport() *http.Transport {
	return &http.Transport{
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        30 * time.Second, // a Java worker closes idle connections after 90 s, and we must be first
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}
}

// IsLoopback reports whether an address from [CleanAddress] is localhost or a
// loopback IP address, and so means a different machine to each caller.
func IsLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback())
}

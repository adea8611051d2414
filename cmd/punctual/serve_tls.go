package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/punctual/punctual/internal/peer"
)

type tlsOptions struct{ cert, key, workerCA string }

// listen opens the center's port and returns its URL.
func listen(address string, options tlsOptions, logger *slog.Logger) (net.Listener, string, error) {
	config, err := options.serverConfig()
	if err != nil {
		return nil, "", err
	}
	// Checked here because net.Listen reads an empty address as every interface.
	if _, _, err := net.SplitHostPort(strings.TrimSpace(address)); err != nil {
		return nil, "", fmt.Errorf("--listen is %q; give a host and a port, such as 127.0.0.1:8080, or :8080 for every interface", address)
	}
	listener, err := net.Listen("tcp", strings.TrimSpace(address))
	if err != nil {
		return nil, "", err
	}
	if config != nil {
		return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
	}
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		logger.Warn("tokens and passwords cross the network in the clear; use --tls-cert and --tls-key, or a proxy that ends TLS")
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// serverConfig is nil for plain HTTP.
func (o tlsOptions) serverConfig() (*tls.Config, error) {
	if o.cert == "" && o.key == "" {
		return nil, nil
	}
	if o.cert == "" || o.key == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(o.cert, o.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func (o tlsOptions) workerTransport() (*http.Transport, error) {
	transport := peer.NewTransport()
	if o.workerCA == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(o.workerCA)
	if err != nil {
		return nil, fmt.Errorf("--worker-ca: %w", err)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--worker-ca: %s holds no PEM certificate", o.workerCA)
	}
	return transport, nil
}

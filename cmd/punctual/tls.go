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

	"github.com/spf13/pflag"

	"github.com/punctual/punctual/internal/peer"
)

// tlsOptions say how a center or a worker proves who it is, and whom it trusts.
type tlsOptions struct {
	cert, key  string
	ca, caFlag string
}

func (o *tlsOptions) addTo(flags *pflag.FlagSet, caFlag, peers string) {
	o.caFlag = caFlag
	flags.StringVar(&o.cert, "tls-cert", "", "serve HTTPS with the PEM certificate chain in this `file`")
	flags.StringVar(&o.key, "tls-key", "", "the `file` with the certificate's PEM key")
	flags.StringVar(&o.ca, caFlag, "", "trust only the PEM certificates in this `file` for https:// "+peers)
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

func (o tlsOptions) transport() (*http.Transport, error) {
	transport := peer.NewTransport()
	if o.ca == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(o.ca)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", o.caFlag, err)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--%s: %s holds no PEM certificate", o.caFlag, o.ca)
	}
	return transport, nil
}

func (o tlsOptions) warnIfClear(listener net.Listener, logger *slog.Logger) {
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && o.cert == "" {
		logger.Warn("tokens and passwords cross the network in the clear; use --tls-cert and --tls-key, or a proxy that ends TLS")
	}
}

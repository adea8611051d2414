package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func listenOn(address string) (net.Listener, error) {
	// Checked here because net.Listen reads an empty address as every interface.
	if _, _, err := net.SplitHostPort(strings.TrimSpace(address)); err != nil {
		return nil, fmt.Errorf("--listen is %q; give a host and a port, such as 127.0.0.1:8080, or :8080 for every interface", address)
	}
	return net.Listen("tcp", strings.TrimSpace(address))
}

// listenAsCenter opens the center's port and returns its URL.
func listenAsCenter(address string, options tlsOptions, logger *slog.Logger) (net.Listener, string, error) {
	config, err := options.serverConfig()
	if err != nil {
		return nil, "", err
	}
	listener, err := listenOn(address)
	if err != nil {
		return nil, "", err
	}
	options.warnIfClear(listener, logger)
	if config != nil {
		return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// linkTo turns the URL that the center listens at into one for links. An address that
// means every interface is of no use to a browser, so the machine's name replaces it.
func linkTo(listenURL string) string {
	host, _ := os.Hostname()
	host = "//" + cmp.Or(host, "localhost") + ":"
	return strings.NewReplacer("//[::]:", host, "//0.0.0.0:", host).Replace(listenURL)
}

// serveDuring serves handler for as long as work runs, even after ctx has ended,
// so that results are still taken during a drain.
func serveDuring(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger, work func(context.Context) error) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- server.Serve(listener)
	}()
	err := work(ctx)

	closing, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if server.Shutdown(closing) != nil {
		_ = server.Close()
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return errors.Join(serveErr, err)
	}
	return err
}

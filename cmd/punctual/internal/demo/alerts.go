package demo

import (
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/punctual/punctual/jobs/alert"
)

const (
	teamChat   = "payments-chat"
	brokenChat = "old-robot"
)

// channels all lead to the demo's own receiver. No job uses the broken one: a test sent to it shows how a failure looks.
func channels(receiver string) []alert.Channel {
	return []alert.Channel{
		{Name: "on-call", Kind: alert.Webhook, URL: receiver + "/working/on-call", Default: true},
		{Name: teamChat, Kind: alert.Slack, URL: receiver + "/working/" + teamChat},
		{Name: brokenChat, Kind: alert.DingTalk, URL: receiver + "/broken"},
	}
}

// startReceiver stands in for the chat services, on loopback.
func startReceiver(logger *slog.Logger) (*http.Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /working/{channel}", func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		_ = json.NewDecoder(io.LimitReader(r.Body, 1<<20)).Decode(&message) // any body is welcome
		logger.Info("the demo received an alert", "channel", r.PathValue("channel"), "text", message.Text)
		_, _ = io.WriteString(w, "ok")
	})
	mux.HandleFunc("POST /broken", func(w http.ResponseWriter, _ *http.Request) {
		// DingTalk refuses with HTTP 200.
		_, _ = io.WriteString(w, `{"errcode": 300001, "errmsg": "this channel fails on purpose, to show how that looks"}`)
	})
	server := &http.Server{Addr: listener.Addr().String(), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // until it is closed
	return server, nil
}

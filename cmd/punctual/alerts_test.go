//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
)

func TestAnAlertLinksToThePublicURL(t *testing.T) {
	m := newMachine(t)
	var received serveOutput
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&received, r.Body) }))
	t.Cleanup(hook.Close)
	m.write("webhook", hook.URL+"\n")
	m.env = append(m.env, "PUNCTUAL_WEBHOOK_FILE=webhook")
	m.serve("--public-url", "https://jobs.example.com/", "--worker-wait", "100ms")

	assert.Equal(t, jobs.Failed, m.ended(m.begin(jobs.Job{Handler: "deserted"})).State)
	require.Eventually(t, func() bool { return strings.Contains(received.String(), "https://jobs.example.com/runs/") }, patience, glance)
}

func TestTheDemoAlertsOnlyItself(t *testing.T) {
	m := newMachine(t)
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the real webhook heard of the demo") }))
	t.Cleanup(outside.Close)
	m.env = append(m.env, "PUNCTUAL_WEBHOOK="+outside.URL, "TMPDIR="+m.dir)
	demo := m.serve("--demo")
	demo.logs(t, `msg="the demo received an alert" channel=on-call`)
}

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/internal/logtest"
	"github.com/punctual/punctual/jobs/xxl"
)

// serveOutput is what a center has printed and logged.
type serveOutput struct{ logtest.Buffer }

// after returns the word that follows prefix, or "".
func (o *serveOutput) after(prefix string) string {
	return strings.TrimPrefix(regexp.MustCompile(prefix+`\S+`).FindString(o.String()), prefix)
}

type servedCenter struct {
	serveOutput
	url    string
	client *http.Client
	stop   func() (status int)
}

func setServeTokens(t *testing.T, admin, worker string) {
	t.Setenv(settings.AdminToken, admin)
	t.Setenv(settings.WorkerToken, worker)
	t.Setenv("PUNCTUAL_WEBHOOK", "")
}

func startServe(t *testing.T, db string, flags ...string) *servedCenter {
	ctx, cancel := context.WithCancel(t.Context())
	c, status := &servedCenter{client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}, make(chan int)
	go func() {
		status <- run(ctx, append([]string{"serve", "--db", db, "--listen", "127.0.0.1:0"}, flags...), c, c)
	}()
	c.stop = sync.OnceValue(func() int { cancel(); return <-status })
	t.Cleanup(func() { c.stop() })
	require.Eventually(t, func() bool { return c.after("Listening on ") != "" }, 30*time.Second, 5*time.Millisecond)
	c.url = c.after("Listening on ")
	return c
}

// call sends token both as a worker and as an administrator would.
func (c *servedCenter) call(t require.TestingT, method, path, token, body string) (int, string) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("XXL-JOB-ACCESS-TOKEN", token)
	response, err := c.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func TestServeGeneratesTokensOnce(t *testing.T) {
	setServeTokens(t, "", "")
	db := filepath.Join(t.TempDir(), "center.db")
	first := startServe(t, db)
	admin, worker := first.after(settings.AdminToken+"="), first.after(settings.WorkerToken+"=")
	require.Zero(t, first.stop())
	stored, err := os.ReadFile(db)
	require.NoError(t, err)
	assert.NotContains(t, string(stored), admin, "only its hash is stored")

	c := startServe(t, db)
	assert.Empty(t, c.after("TOKEN="))
	for token, want := range map[string]int{admin: 200, worker: 401, "": 401} {
		status, _ := c.call(t, "GET", "/metrics", token, "")
		assert.Equal(t, want, status)
	}
	for token, want := range map[string]string{worker: `"code":200`, admin: `"code":500`, "": `"code":500`} {
		_, reply := c.call(t, "POST", "/xxl-job-admin/api/callback", token, "[]")
		assert.Contains(t, reply, want)
	}
	_, metrics := c.call(t, "GET", "/metrics", admin, "")
	assert.Contains(t, metrics, "punctual_worker_calls_refused_total 2")
	status, _ := c.call(t, "GET", "/healthz", "", "")
	assert.Equal(t, 200, status)
	require.Zero(t, c.stop())

	setServeTokens(t, " chosen\r\n", "")
	c = startServe(t, db)
	for token, want := range map[string]int{"chosen": 200, admin: 401} {
		status, _ := c.call(t, "GET", "/metrics", token, "")
		assert.Equal(t, want, status)
	}
}

// writeCertificate borrows a test server's certificate, which is for loopback.
func writeCertificate(t *testing.T, dir string) (lender *httptest.Server, certFile, keyFile string) {
	lender = httptest.NewTLSServer(nil)
	lender.Close()
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return lender, certFile, keyFile
}

func TestServeRunsAJobOverTLS(t *testing.T) {
	setServeTokens(t, "admin-secret", "worker-secret")
	dir := t.TempDir()
	lender, certFile, keyFile := writeCertificate(t, dir)
	certificate := lender.TLS.Certificates[0]
	c := startServe(t, filepath.Join(dir, "center.db"), "--tls-cert", certFile, "--tls-key", keyFile, "--worker-ca", certFile)
	c.client = lender.Client()
	defer c.client.CloseIdleConnections()
	worker, err := xxl.NewWorker(xxl.Config{
		App: "billing", Token: "worker-secret", Centers: []string{c.url}, Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler),
		TLS: &tls.Config{Certificates: []tls.Certificate{certificate}}, Transport: c.client.Transport,
	})
	require.NoError(t, err)
	worker.Handle("report", func(_ context.Context, run xxl.Run) error { run.SetMessage("rows of " + run.Params); return nil })
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- worker.ListenAndServe(ctx, "127.0.0.1:0") }()
	defer func() { stop(); assert.NoError(t, <-stopped) }()

	_, reply := c.call(t, "PUT", "/api/v1/jobs/report", "admin-secret", `{"app":"billing","handler":"report","params":"eu","triggers":[{"every":"100ms"}]}`)
	require.Contains(t, reply, "created")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, runs := c.call(t, "GET", "/api/v1/runs?job=report", "admin-secret", "")
		assert.Regexp(t, `"succeeded","message":"rows of eu".*"worker":"https://`, runs)
		_, metrics := c.call(t, "GET", "/metrics", "admin-secret", "")
		assert.Contains(t, metrics, `punctual_app_workers{app="billing",state="alive"} 1`)
		assert.Regexp(t, `punctual_runs_total{outcome="succeeded",task="report"} [1-9]`, metrics)
	}, 30*time.Second, 20*time.Millisecond)
	assert.Empty(t, c.after("-secre"), "given tokens are never printed")

	c.call(t, "DELETE", "/api/v1/jobs/report", "admin-secret", "")
	_, metrics := c.call(t, "GET", "/metrics", "admin-secret", "")
	assert.Contains(t, metrics, "punctual_app_workers")
	assert.NotContains(t, metrics, `task="report"`, "a deleted job's series would keep its alerts firing")
}

func TestServeRefusesBadSettings(t *testing.T) {
	db := filepath.Join(t.TempDir(), "center.db")
	for want, c := range map[string]struct{ admin, worker, flag string }{
		"published default":   {worker: "default_token"},
		"token is empty":      {admin: " "},
		"must differ":         {admin: "same", worker: "same"},
		"go together":         {flag: "--tls-cert=cert.pem"},
		"--worker-ca":         {flag: "--worker-ca=" + db + ".absent"},
		"a host and a port":   {flag: "--listen="},
		"--retention":         {flag: "--retention=1 month"},
		"must be positive":    {flag: "--retention=0"},
		"https:// or http://": {flag: "--webhook=hooks"},
	} {
		setServeTokens(t, c.admin, c.worker)
		args := []string{"serve", "--db", db, "--listen", "127.0.0.1:0"}
		if c.flag != "" {
			args = append(args, c.flag)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		var stdout, stderr strings.Builder
		assert.Equal(t, 1, run(ctx, args, &stdout, &stderr), want)
		cancel()
		assert.Contains(t, stderr.String(), want)
		assert.Empty(t, stdout.String(), "no token is spent on a start that fails")
	}
}

func TestServeStopsCleanlyWhileARunWaitsForAWorker(t *testing.T) {
	setServeTokens(t, "admin-secret", "worker-secret")
	c := startServe(t, filepath.Join(t.TempDir(), "center.db"))
	c.call(t, "PUT", "/api/v1/jobs/report", "admin-secret", `{"app":"deserted","handler":"report"}`)
	c.call(t, "POST", "/api/v1/jobs/report/run", "admin-secret", "")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, runs := c.call(t, "GET", "/api/v1/runs?job=report", "admin-secret", "")
		assert.Contains(t, runs, `"unserved":true`)
	}, 30*time.Second, 20*time.Millisecond)
	assert.Zero(t, c.stop())
}

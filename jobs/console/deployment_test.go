package console_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

func twoCenters(t *testing.T, opts ...console.Option) (first, second *rig) {
	t.Parallel()
	db := pgtest.URL(t)
	return startRig(t, db, true, opts...), startRig(t, db, true, opts...)
}

// at returns the same user's client for another address.
func (c *client) at(url string) *client {
	other := *c
	other.url = url
	return &other
}

func TestTwoAdminsCannotRemoveEachOtherAtTwoCenters(t *testing.T) {
	first, second := twoCenters(t)
	clients := map[string]*client{"ann": first.signIn("ann", console.Admin), "bob": second.signIn("bob", console.Admin)}
	for range 15 {
		var race sync.WaitGroup
		for name, other := range map[string]string{"ann": "bob", "bob": "ann"} {
			race.Go(func() { clients[name].post("/users/"+other, "role", "viewer", "allApps", "true") })
		}
		race.Wait()
		require.Equal(t, 1, strings.Count(first.api.get("/api/v1/users").body, `"role":"admin"`))
		for name := range clients {
			second.api.send(http.MethodPut, "/api/v1/users/"+name, `{"role":"admin"}`).is(http.StatusOK)
		}
	}

	var race sync.WaitGroup
	race.Go(func() { first.api.send(http.MethodDelete, "/api/v1/users/ann", "") })
	race.Go(func() { second.api.send(http.MethodDelete, "/api/v1/users/bob", "") })
	race.Wait()
	assert.Equal(t, 1, strings.Count(first.api.get("/api/v1/users").body, `"role":"admin"`))
}

func TestAFormSentToTwoCentersActsOnce(t *testing.T) {
	first, second := twoCenters(t)
	first.put(jobs.Job{Name: "report", Handler: "local"})
	c := first.signIn("olga", console.Operator)
	for round := range 5 {
		replies := sendTogether([]*client{c, c.at(second.url)}, "/jobs/report/run", "_once", fmt.Sprint(round))
		assert.Equal(t, replies[0].is(http.StatusSeeOther).header.Get("Location"), replies[1].header.Get("Location"))
	}
	assert.Len(t, decoded[jobs.RunPage](second.api.get("/api/v1/runs")).Runs, 5)

	c.at(second.url).post("/logout").is(http.StatusSeeOther)
	c.get("/").is(http.StatusSeeOther)
}

func TestOverHTTPSCookiesAreSecure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addUser("vera", console.Viewer)
	server := httptest.NewTLSServer(r.console)
	t.Cleanup(server.Close)
	c := r.client().at(server.URL + prefix)
	c.Transport = server.Client().Transport
	assert.Contains(t, c.post("/login", "name", "vera", "password", password).is(http.StatusSeeOther).header.Get("Set-Cookie"), "; Secure")
	c.get("/jobs").is(http.StatusOK)
}

func TestOnlyATrustedProxyMaySayWhoIsAsking(t *testing.T) {
	t.Parallel()
	r := newRig(t, console.WithTrustedProxies(netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8")))
	for i, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:1", []string{"198.51.100.7"}, "192.0.2.1"},
		{"10.0.0.1:1", nil, "10.0.0.1"},
		{"10.0.0.1:1", []string{"203.0.113.9, 198.51.100.7,10.0.0.2"}, "198.51.100.7"},
		{"10.0.0.1:1", []string{"203.0.113.9", "198.51.100.7:4711"}, "198.51.100.7"},
		{"10.0.0.1:1", []string{"203.0.113.9, unknown"}, "10.0.0.1"},
		{"[::ffff:10.0.0.1]:1", []string{"[2001:db8::1]:80, fd00::2"}, "2001:db8::1"},
	} {
		request := httptest.NewRequest(http.MethodPut, fmt.Sprint(prefix, "/api/v1/jobs/", i), strings.NewReader(`{"handler":"h"}`))
		request.RemoteAddr = c.peer
		request.Header = http.Header{"Authorization": {"Bearer " + adminToken}, "X-Forwarded-For": c.forwarded}
		r.console.ServeHTTP(httptest.NewRecorder(), request)
		assert.Equal(t, c.want, decoded[ops.AuditTrail](r.api.get(fmt.Sprint("/api/v1/audit?job=", i))).Entries[0].Address, c)
	}
}

// nginxConfig has the location block of docs/console.md.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	upstream centers { server %s; server %s; }
	server {
		listen %s ssl;
		ssl_certificate cert.pem;
		ssl_certificate_key key.pem;
		location /ops/ {
			proxy_pass http://centers;
			proxy_set_header Host $http_host;
			proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
			proxy_set_header X-Forwarded-Proto $scheme;
			client_max_body_size 32m;
		}
	}
}`

// startNginx serves two centers in turn, over HTTPS. Its transport trusts the certificate.
func startNginx(t *testing.T, first, second *rig) (url string, transport *http.Transport) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nginx")
	}
	if err != nil {
		lacks(t, "nginx")
	}
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and of a free port
	lender.Close()
	address, certificate, dir := lender.Listener.Addr().String(), lender.TLS.Certificates[0], t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	require.NoError(t, err)
	host := func(r *rig) string { return strings.TrimPrefix(r.origin, "http://") }
	for name, content := range map[string][]byte{
		"cert.pem":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"nginx.conf": fmt.Appendf(nil, nginxConfig, host(first), host(second), address),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}

	nginx := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, 10*time.Millisecond)
	return lender.URL + prefix, lender.Client().Transport.(*http.Transport)
}

var nginxAddress = console.WithTrustedProxies(netip.MustParsePrefix("127.0.0.1/32"))

func TestBrowserWorksThroughNginxBeforeTwoCenters(t *testing.T) {
	first, second := twoCenters(t, nginxAddress)
	first.startWorker("billing")
	first.addUser("sam", console.Operator)
	b := newBrowser(first)
	first.url, _ = startNginx(t, first, second)

	b.open("/new-job")
	b.signInAs("sam")
	b.fill("name", "a/b 50%", "app", "billing", "handler", "echo", "triggers[0].when", "0 9 1 1 *")
	b.sees("#preview", "At 09:00")
	b.follow("Create job")
	b.follow("Pause")
	b.sees("main", "sam paused this job")
	b.follow("Run now")
	b.sees("h1 + .badge", "Succeeded")
	b.sees("#log", "given")
	assert.True(t, strings.HasPrefix(evaluate[string](b, "location.href"), first.url+"/runs/"))
	b.follow("Sign out")
	b.sees("main", "Sign in")
}

func TestBehindNginxEachClientHasItsOwnAddress(t *testing.T) {
	first, second := twoCenters(t, nginxAddress)
	first.addUser("vera", console.Viewer)
	url, transport := startNginx(t, first, second)
	from := func(ip string) *client {
		probe, err := net.Listen("tcp", ip+":0")
		if err != nil {
			lacks(t, "a second loopback address")
		}
		require.NoError(t, probe.Close())
		c, own := first.client().at(url), transport.Clone()
		own.DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(ip)}}).DialContext
		c.Transport = own
		return c
	}

	forgetful := from("127.0.0.2")
	for i := range 10 { // five at each center, whatever address the client claims
		forgetful.header.Set("X-Forwarded-For", fmt.Sprint("192.0.2.", i))
		forgetful.post("/login", "name", "vera", "password", "wrong").is(http.StatusUnauthorized)
	}
	forgetful.post("/login", "name", "vera", "password", password).is(http.StatusTooManyRequests)

	cookie := from("127.0.0.3").post("/login", "name", "vera", "password", password).is(http.StatusSeeOther).header.Get("Set-Cookie")
	assert.Regexp(t, `Path=/ops; .*Secure`, cookie)
	second.api.get("/api/v1/audit?user=vera").has(`"address":"127.0.0.3"`)
}

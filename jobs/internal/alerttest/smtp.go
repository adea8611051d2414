package alerttest

import (
	"crypto/tls"
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed smtp.py
var smtpScript string

// Password is that of every user of a mail server.
const Password = "pa55-w0rd"

// Mode is how a mail server is set up. Its certificate is self-signed.
type Mode string

// The modes.
const (
	Plain    Mode = "plain"    // no TLS, no login
	Relay    Mode = "relay"    // offers STARTTLS, no login
	StartTLS Mode = "starttls" // needs STARTTLS and a login
	SMTPS    Mode = "smtps"    // needs TLS from the start, and a login

	Throttled Mode = "throttled" // as Plain, but takes only 5 letters until [MailServer.Mend]
)

// MailServer is a real SMTP server, aiosmtpd. It demands a full name or an
// address in EHLO. These mailboxes are special:
//
//	gone@        does not exist (550)
//	greylisted@  is always put off (451)
//	full@        is full (452) until [MailServer.Mend]
//	stall@       gets its first letter, but the server never says so
type MailServer struct {
	URL     string
	Trust   *tls.Config
	letters *json.Decoder
	orders  io.Writer
}

// Letter is what a mail server has accepted.
type Letter struct {
	To   []string
	TLS  bool
	Text string
}

// NewMailServer serves until the test ends. Outside CI, it skips the test if
// aiosmtpd is not installed.
func NewMailServer(t testing.TB, mode Mode) *MailServer {
	const python = "/usr/bin/python3" // the one that sees the system's packages
	pemFile, trust := certificate(t)
	cmd := exec.Command(python, "-W", "ignore", "-c", smtpScript, string(mode), pemFile, Password)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)

	server, port := &MailServer{Trust: trust, letters: json.NewDecoder(out), orders: in}, 0
	if err = cmd.Start(); err == nil {
		t.Cleanup(func() {
			_ = in.Close()
			_ = cmd.Wait()
		})
		err = server.letters.Decode(&port)
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs python3-aiosmtpd: ", err)
	}
	require.NoError(t, err, "needs python3-aiosmtpd")
	server.URL = fmt.Sprintf("smtp://127.0.0.1:%d", port)
	if mode == SMTPS {
		server.URL = fmt.Sprintf("smtps://127.0.0.1:%d", port)
	}
	return server
}

// Next waits for the next letter.
func (s *MailServer) Next(t testing.TB) (letter Letter) {
	require.NoError(t, s.letters.Decode(&letter))
	return letter
}

// Drain returns the letters that have arrived and were not returned before.
func (s *MailServer) Drain(t testing.TB) []Letter { return s.order(t, "drain") }

// Mend empties the full mailbox, and lets a [Throttled] server take 5 more
// letters. It returns what [MailServer.Drain] would.
func (s *MailServer) Mend(t testing.TB) []Letter { return s.order(t, "mend") }

func (s *MailServer) order(t testing.TB, order string) (arrived []Letter) {
	_, err := fmt.Fprintln(s.orders, order)
	require.NoError(t, err)
	for letter := s.Next(t); letter.To != nil; letter = s.Next(t) {
		arrived = append(arrived, letter)
	}
	return arrived
}

// certificate borrows the one that package httptest has for loopback.
func certificate(t testing.TB) (pemFile string, trust *tls.Config) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	pemFile = filepath.Join(t.TempDir(), "server.pem")
	require.NoError(t, os.WriteFile(pemFile, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	), 0o600))
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(server.Certificate())
	return pemFile, trust
}

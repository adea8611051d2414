//go:build unix

package crashtest

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs/xxl"
)

const workerToken = "crash-test-token"

// TestMain is also the workers' program: "worker LISTEN DIR LEDGER CENTERS".
func TestMain(m *testing.M) {
	if len(os.Args) == 6 && os.Args[1] == "worker" {
		log.Fatal(work(os.Args[2], os.Args[3], os.Args[4], strings.Split(os.Args[5], ",")))
	}
	os.Exit(pgtest.Main(m))
}

// work writes a line to the ledger as each attempt begins.
func work(listen, dir, ledger string, centers []string) error {
	file, err := os.OpenFile(ledger, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	worker, err := xxl.NewWorker(xxl.Config{App: "app", Token: workerToken, Centers: centers, Dir: dir})
	if err != nil {
		return err
	}
	worker.Handle("work", func(_ context.Context, run xxl.Run) error {
		_, err := fmt.Fprintln(file, run.Job, run.Planned.UnixMilli(), run.ID, time.Now().UnixMilli())
		time.Sleep(80 * time.Millisecond) // so that every kill finds runs under way
		return err
	})
	return worker.ListenAndServe(context.Background(), listen)
}

// process is a program that can be killed and started again.
type process struct {
	t       *testing.T
	address string
	args    []string
	log     *os.File
	cmd     *exec.Cmd
}

func startProcess(t *testing.T, address string, args ...string) *process {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	p := &process{t: t, address: address, args: args, log: log}
	t.Cleanup(func() {
		p.kill()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s ended with:\n%s", address, text[max(len(text)-2000, 0):])
		}
		_ = log.Close()
	})
	p.start()
	return p
}

// start returns once the process listens.
func (p *process) start() {
	p.cmd = exec.Command(p.args[0], p.args[1:]...)
	p.cmd.Env = append(os.Environ(), "PUNCTUAL_WORKER_TOKEN="+workerToken, "PUNCTUAL_ADMIN_TOKEN=crash-test-admin", "PUNCTUAL_WEBHOOK=")
	p.cmd.Stderr = p.log
	require.NoError(p.t, p.cmd.Start())
	require.Eventually(p.t, func() bool {
		conn, err := net.Dial("tcp", p.address)
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 20*time.Millisecond)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func buildCommand(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "punctual.exe")
	out, err := exec.Command("go", "build", "-o", binary, "github.com/punctual/punctual/cmd/punctual").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return binary
}

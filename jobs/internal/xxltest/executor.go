package xxltest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/punctual/punctual/jobs/internal/wire"
)

// Executor behaves as a Java executor of xxl-job 2.5 was seen to, faults included:
//
//   - It runs the attempts of a job ID one at a time, and kills them all together.
//   - A timeout or a kill only interrupts the handler, which may go on.
//   - It accepts an ID again once that has left the queue.
//   - It retries a failed callback only after 30 s.
//   - On SIGTERM it closes its port, deregisters, and waits in silence for the handlers that
//     have no timeout.
//     It reports every attempt as killed, even if its handler has finished or runs on.
type Executor struct {
	network  *Network
	config   ExecutorConfig
	alive    context.Context // ends with the process
	exit     context.CancelFunc
	leave    context.CancelFunc // ends the heartbeats
	shutPort func()

	mu      sync.Mutex
	threads map[int32]*jobThread
}

// ExecutorConfig describes an executor of the app [App].
type ExecutorConfig struct {
	Address, Center, Token string
	// Handlers get a context that ends on an interrupt. An error fails the run.
	Handlers map[string]func(context.Context, wire.RunRequest) error
}

const javaRetry = 30 * time.Second // between heartbeats, and between tries at a callback

// StartExecutor starts a process that lasts until the test ends, at most.
func (n *Network) StartExecutor(config ExecutorConfig) *Executor {
	e := &Executor{network: n, config: config, threads: map[int32]*jobThread{}}
	e.alive, e.exit = context.WithCancel(context.Background())
	var registered context.Context
	registered, e.leave = context.WithCancel(e.alive)
	e.shutPort = n.Serve(config.Address, e)
	n.t.Cleanup(e.Kill)
	go func() {
		for again := true; again; again = pause(registered, javaRetry) {
			e.announce("registry")
		}
	}()
	return e
}

// Kill is SIGKILL. Handlers that ignore their context go on, unseen.
func (e *Executor) Kill() {
	e.exit()
	e.shutPort()
}

// Terminate is SIGTERM. It returns when the process has ended.
func (e *Executor) Terminate() {
	e.shutPort()
	e.leave()
	e.announce("registryRemove")
	// One job after another: those whose turn has not come carry on meanwhile.
	for thread := e.anyThread(); thread != nil; thread = e.anyThread() {
		e.mu.Lock()
		e.stopLocked(thread.jobID, "web container destroy and kill the job.")
		e.mu.Unlock()
		<-thread.ended
	}
	time.Sleep(time.Second) // for one try at the last callbacks
	e.exit()
}

func (e *Executor) anyThread() *jobThread {
	e.mu.Lock()
	defer e.mu.Unlock()
	var first *jobThread
	for _, thread := range e.threads {
		if first == nil || thread.jobID < first.jobID {
			first = thread
		}
	}
	return first
}

func (e *Executor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request wire.RunRequest // which has the field of the other calls too
	body, _ := io.ReadAll(r.Body)
	malformed := json.Unmarshal(body, &request)
	e.mu.Lock()
	refusal := ""
	switch {
	case r.Header.Get(wire.TokenHeader) != e.config.Token:
		refusal = "The access token is wrong."
	case r.URL.Path == "/beat":
	case r.URL.Path != "/run" && r.URL.Path != "/kill" && r.URL.Path != "/idleBeat":
		refusal = fmt.Sprintf("invalid request, uri-mapping(%s) not found.", r.URL.Path)
	case malformed != nil:
		refusal = "request error:" + malformed.Error()
	case r.URL.Path == "/run":
		refusal = e.acceptLocked(request)
	case r.URL.Path == "/kill":
		e.stopLocked(request.JobID, "scheduling center kill job.")
	case e.threads[request.JobID] != nil:
		refusal = "job thread is running or has trigger queue."
	}
	e.mu.Unlock()
	w.Header().Set("Content-Type", "text/html;charset=UTF-8")
	if refusal == "" {
		_, _ = io.WriteString(w, `{"code":200}`)
	} else {
		_, _ = fmt.Fprintf(w, `{"code":500,"msg":%q}`, refusal)
	}
}

func (e *Executor) announce(call string) {
	e.post(call, fmt.Sprintf(`{"registryGroup":"EXECUTOR","registryKey":%q,"registryValue":"http://%s/"}`, App, e.config.Address))
}

func (e *Executor) report(run wire.RunRequest, code int, message string) {
	body := fmt.Sprintf(`[{"logId":%d,"logDateTim":%d,"handleCode":%d,"handleMsg":%q}]`, run.AttemptID, run.Time, code, message)
	go func() {
		for !e.post("callback", body) && pause(e.alive, javaRetry) {
		}
	}()
}

func (e *Executor) post(call, body string) (accepted bool) {
	ctx, cancel := context.WithTimeout(e.alive, 3*time.Second)
	defer cancel()
	url := "http://" + e.config.Center + "/xxl-job-admin/api/" + call
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewBufferString(body))
	if err != nil || ctx.Err() != nil {
		return false
	}
	request.Header.Set(wire.TokenHeader, e.config.Token)
	response, err := e.network.Transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var reply Reply
	return json.NewDecoder(response.Body).Decode(&reply) == nil && reply.Code == wire.CodeSuccess
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

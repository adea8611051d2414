package center

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/jobs"
)

const (
	webhookQueue   = 10_000
	webhookSenders = 4
	webhookTimeout = 10 * time.Second
	webhookDrain   = 5 * time.Second
)

var webhookRetry = errorhandling.Retry{Attempts: 6, FirstBackoff: time.Second}

// webhook posts final failures. Its URL is often a secret, and is never logged.
type webhook struct {
	url       string
	transport *http.Transport
	logger    *slog.Logger
	queue     chan jobs.Run
	stopping  chan struct{}
}

type webhookBody struct {
	Event string   `json:"event"`
	Text  string   `json:"text"` // what chat services show
	Run   jobs.Run `json:"run"`
}

func newWebhook(address string, logger *slog.Logger) (*webhook, error) {
	address = strings.TrimSpace(address)
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, invalid("webhook", "must be an http:// or https:// URL")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	return &webhook{address, transport, logger, make(chan jobs.Run, webhookQueue), make(chan struct{})}, nil
}

func (h *webhook) enqueue(run jobs.Run) {
	if run.State != jobs.Failed {
		return
	}
	run.Params = "" // they may hold secrets
	select {
	case <-h.stopping:
		h.giveUp(run, errors.New("the center is stopping"))
		return
	default:
	}
	select {
	case h.queue <- run:
	default:
		h.giveUp(run, fmt.Errorf("%d failures are already waiting", webhookQueue))
	}
}

// start begins sending. stop sends what waits, for up to webhookDrain.
func (h *webhook) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var senders sync.WaitGroup
	for range webhookSenders {
		senders.Go(func() {
			for {
				select {
				case run := <-h.queue:
					h.deliver(ctx, run)
				case <-h.stopping:
					if len(h.queue) == 0 {
						return
					}
				}
			}
		})
	}
	return func() {
		defer cancel()
		defer time.AfterFunc(webhookDrain, cancel).Stop()
		close(h.stopping)
		senders.Wait()
		h.transport.CloseIdleConnections()
	}
}

func (h *webhook) deliver(ctx context.Context, run jobs.Run) {
	for attempt := 1; ; attempt++ {
		err := h.post(ctx, run)
		if err == nil {
			return
		}
		if wait, again := webhookRetry.Backoff(attempt, err); !again || sleep(ctx, wait) != nil {
			h.giveUp(run, err)
			return
		}
	}
}

func (h *webhook) post(ctx context.Context, run jobs.Run) error {
	reason, _, _ := strings.Cut(run.Message, "\n")
	// The escapes that chat services ask for, so that a message cannot page a whole channel.
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").
		Replace(fmt.Sprintf("Job %s failed (run %d, attempt %d): %.500s", run.Job, run.ID, run.Attempt, reason))
	body, err := json.Marshal(webhookBody{"run.failed", text, run})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Transport: h.transport, Timeout: webhookTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return nil
}

func (h *webhook) giveUp(run jobs.Run, err error) {
	h.logger.Error("cannot post a failure to the webhook", "job", run.Job, "run", run.ID, "error", err)
}

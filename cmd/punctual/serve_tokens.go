package main

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// givenTokens are empty where the environment has none.
type givenTokens struct{ admin, worker string }

func tokensFromEnvironment() (given givenTokens, err error) {
	if given.admin, err = settings.Token(settings.AdminToken); err != nil {
		return given, err
	}
	if given.worker, err = settings.Token(settings.WorkerToken); err != nil {
		return given, err
	}
	if given.admin != "" && given.admin == given.worker {
		return given, fmt.Errorf("%s and %s must differ, or every worker is an administrator", settings.AdminToken, settings.WorkerToken)
	}
	return given, nil
}

func showOnce(out io.Writer, variable, token string) {
	if token != "" {
		_, _ = fmt.Fprintf(out, "Generated, and shown only now: %s=%s\n", variable, token)
	}
}

// adminToken is the SHA-256 of the API's bearer token.
type adminToken []byte

func hashToken(token string) adminToken {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// loadAdminToken takes the given token, else the stored one, else generates one.
func loadAdminToken(ctx context.Context, scheduler *jobs.Scheduler, given string) (_ adminToken, generated string, _ error) {
	if given != "" {
		return hashToken(given), "", nil
	}
	return console.StoredAdminToken(ctx, scheduler)
}

func (t adminToken) matches(_ context.Context, token string) bool {
	return subtle.ConstantTimeCompare(t, hashToken(token)) == 1
}

func (t adminToken) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !t.matches(r.Context(), strings.TrimSpace(token)) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the admin token as a bearer token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}

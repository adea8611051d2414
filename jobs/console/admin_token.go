package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

// StoredAdminToken returns the SHA-256 of the API token that all servers on one
// store share. The first call on a store makes the token and returns it too, to
// be shown once: only the hash is kept.
func StoredAdminToken(ctx context.Context, scheduler *jobs.Scheduler) (hash []byte, generated string, err error) {
	const key = "admin-token"
	secrets, token := records.In(scheduler, "serve.secrets"), rand.Text()
	sum := sha256.Sum256([]byte(token))
	_, err = secrets.Put(ctx, records.Record{Key: key, Value: sum[:]})
	if errors.Is(err, jobs.ErrConflict) {
		stored, err := secrets.Get(ctx, key)
		return stored.Value, "", err
	}
	return sum[:], token, err
}

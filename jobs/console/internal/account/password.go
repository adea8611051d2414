package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"strings"

	"golang.org/x/crypto/argon2"
)

// The length of a password, in characters.
const (
	MinPassword = 12
	MaxPassword = 256
)

// passwordHash is an Argon2id key. It keeps its costs, so that later versions
// can raise them and still read it.
type passwordHash struct {
	Salt      []byte `json:"salt"`
	Key       []byte `json:"key"`
	Passes    uint32 `json:"passes"`
	MemoryKiB uint32 `json:"memoryKiB"`
}

// hashing bounds the memory and processor time that a flood of logins can take
// from running jobs.
var hashing = make(chan struct{}, 2)

// unmatchable returns a hash with a new salt, the present costs and no key, so that no
// password matches it.
func unmatchable() passwordHash {
	return passwordHash{Salt: []byte(rand.Text()), Passes: 2, MemoryKiB: 19 << 10}
}

func hashPassword(ctx context.Context, password string) (hash passwordHash, err error) {
	hash = unmatchable()
	hash.Key, err = hash.derive(ctx, password)
	return hash, err
}

func (h passwordHash) matches(ctx context.Context, password string) (bool, error) {
	key, err := h.derive(ctx, password)
	return err == nil && subtle.ConstantTimeCompare(key, h.Key) == 1, err
}

func (h passwordHash) derive(ctx context.Context, password string) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// A password copied from a terminal often brings a blank along.
	password = strings.TrimSpace(password)
	return argon2.IDKey([]byte(password), h.Salt, h.Passes, h.MemoryKiB, 1, 32), nil
}

// NewPassword returns a random password.
func NewPassword() string {
	return strings.ToLower(rand.Text())
}

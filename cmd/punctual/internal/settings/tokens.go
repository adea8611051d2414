package settings

import (
	"fmt"

	"github.com/punctual/punctual/internal/peer"
)

// DefaultServer is where a center listens unless it is told otherwise.
const DefaultServer = "http://127.0.0.1:8080"

// The variables that hold tokens. Tokens have no flags, since every user of a
// machine can read a process's arguments.
const (
	AdminToken  = "PUNCTUAL_ADMIN_TOKEN"
	WorkerToken = "PUNCTUAL_WORKER_TOKEN"
)

// Token returns the token in a variable or its file, and is empty if there is none.
func Token(variable string) (string, error) {
	value, err := lookupSecret(variable)
	if err != nil || value == "" {
		return "", err
	}
	token, err := peer.CleanToken(value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", variable, err)
	}
	return token, nil
}

// RequiredToken is [Token] for a command that can do nothing without it.
func RequiredToken(variable, what string) (string, error) {
	token, err := Token(variable)
	if err == nil && token == "" {
		err = fmt.Errorf("set %s to %s, or %[1]s_FILE to a file that holds it", variable, what)
	}
	return token, err
}

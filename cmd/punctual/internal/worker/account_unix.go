//go:build unix

package worker

import (
	"fmt"
	"os"
	"os/user"
	"strconv"

	"github.com/punctual/punctual/cmd/punctual/internal/worker/process"
)

const defaultShell = "/bin/sh"

// identityOf returns nil for the worker's own account, which needs no change of user.
func identityOf(account *user.User) (*process.Identity, error) {
	if account.Uid == strconv.Itoa(os.Geteuid()) {
		return nil, nil
	}
	if os.Geteuid() != 0 {
		return nil, fmt.Errorf("only a worker that runs as root can run a command as %s", account.Username)
	}
	groups, err := account.GroupIds()
	if err != nil {
		return nil, fmt.Errorf("user %s: %w", account.Username, err)
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("user %s: %w", account.Username, err)
		}
		ids = append(ids, uint32(id))
	}
	return &process.Identity{User: ids[0], Group: ids[1], Groups: ids[2:]}, nil
}

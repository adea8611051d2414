package worker

import (
	"errors"
	"os/user"

	"github.com/punctual/punctual/cmd/punctual/internal/worker/process"
)

// defaultShell is not cmd.exe, which would run the text of %PUNCTUAL_PARAMS% as code.
const defaultShell = "powershell"

func identityOf(*user.User) (*process.Identity, error) {
	return nil, errors.New("user is not supported on Windows: run the worker as that user")
}

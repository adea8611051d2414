//go:build unix

package sqlstore

import (
	"os"
	"path/filepath"
	"syscall"
)

// inheritAccess gives draft the permissions of the database that it will replace. For
// root, it also gives it that file's owner, or else the folder's, since a service that
// runs as another user could not open a file of root's.
func inheritAccess(draft, path string) error {
	model, err := os.Stat(path)
	if err == nil {
		err = os.Chmod(draft, model.Mode().Perm())
	} else {
		model, err = os.Stat(filepath.Dir(path))
	}
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := model.Sys().(*syscall.Stat_t)
	return os.Chown(draft, int(owner.Uid), int(owner.Gid))
}

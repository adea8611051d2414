package crontab

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	debianName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	backupName = regexp.MustCompile(`^[.#]|(~|\.rpm(save|orig|new))$`)
)

// whyIgnored says why this cron does not read a file that lies in one of its
// folders. It is empty if cron does read it.
func (c Cron) whyIgnored(file File) (string, error) {
	name := filepath.Base(file.Path)
	switch {
	case c == Debian && file.Place == System && !debianName.MatchString(name):
		return "its name has more than letters, digits, - and _", nil
	case c == Cronie && backupName.MatchString(name):
		return "its name is that of a hidden file or a backup", nil
	}
	owners := []string{"0"}
	if file.Place == Spool {
		account, err := user.Lookup(name)
		if err != nil {
			return fmt.Sprintf("this machine has no user %.40q", name), nil
		}
		owners = append(owners, account.Uid)
	}
	return c.whyUnsafe(file, owners)
}

// whyUnsafe applies cron's rules against a file that another user could have written.
func (c Cron) whyUnsafe(file File, owners []string) (string, error) {
	link, err := os.Lstat(file.Path)
	if err != nil {
		return "", err
	}
	target, err := os.Stat(file.Path)
	if err != nil {
		return "", err
	}
	folder, err := os.Stat(filepath.Dir(file.Path))
	if err != nil {
		return "", err
	}
	// Cron's own folders belong to root. A copy belongs to whoever made it, and so do its files.
	owners = append(owners, ownerOf(folder))
	isSymlink := link.Mode()&fs.ModeSymlink != 0

	switch {
	case !slices.Contains(owners, ownerOf(target)), c == Debian && !slices.Contains(owners, ownerOf(link)):
		return "it has the wrong owner", nil
	case !c.takesMode(target.Mode().Perm(), file.Place):
		return fmt.Sprintf("its mode is %04o", target.Mode().Perm()), nil
	case hardLinksOf(target) > 1 && (c == Debian || file.Place == Spool):
		return "it has a second hard link", nil
	case isSymlink && c == Debian && file.Place == Spool:
		return "it is a symbolic link", nil
	case strings.ContainsRune(file.Text, 0):
		return "it is not text", nil
	}
	return "", nil
}

func (c Cron) takesMode(mode fs.FileMode, place Place) bool {
	const writableByOthers, executable = 0o022, 0o111
	switch {
	case !hasUnixModes:
		return true
	case c == Cronie:
		return mode&(writableByOthers|executable) == 0
	case place == Spool:
		return mode == 0o600
	}
	return mode&writableByOthers == 0
}

//go:build unix

package crontab

import (
	"fmt"
	"io/fs"
	"syscall"
)

const hasUnixModes = true

// ownerOf returns a user ID, written as in [os/user.User].
func ownerOf(info fs.FileInfo) string { return fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid) }

func hardLinksOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

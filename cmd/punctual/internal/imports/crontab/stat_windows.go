package crontab

import "io/fs"

// A crontab on Windows is a copy that has lost its owner, mode and links.
const hasUnixModes = false

func ownerOf(fs.FileInfo) string { return "0" }

func hardLinksOf(fs.FileInfo) int { return 1 }

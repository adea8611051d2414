package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
)

func version() string {
	info, found := debug.ReadBuildInfo()
	if !found {
		return "(devel)"
	}
	return describeBuild(info)
}

// describeBuild names the commit if the build came from a repository. One that
// "go install" fetched has only its version, which is a tag or ends in the commit.
func describeBuild(info *debug.BuildInfo) string {
	build := map[string]string{}
	for _, setting := range info.Settings {
		build[setting.Key] = setting.Value
	}
	text := cmp.Or(info.Main.Version, "(devel)")
	if commit := build["vcs.revision"]; commit != "" {
		text += fmt.Sprintf(", commit %s of %s", commit, build["vcs.time"])
	}
	if build["vcs.modified"] == "true" {
		text += " with uncommitted changes"
	}
	return text + ", " + info.GoVersion
}

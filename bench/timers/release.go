package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var releaseDir = flag.String("release", "", "also measure the Punctual that is checked out in this directory; run in bench/")

// releasePrefix marks an implementation that is to be measured in the other checkout.
const releasePrefix = "release "

var releaseProgram string

// buildRelease builds this same program in dir, against the other checkout's library.
func buildRelease(dir string) {
	for _, name := range []string{"go.mod", "go.sum"} {
		check(os.WriteFile(filepath.Join(dir, name), must(os.ReadFile(name)), 0o600))
	}
	modfile := filepath.Join(dir, "go.mod")
	releaseProgram = filepath.Join(dir, "release")
	for _, args := range [][]string{
		{"mod", "edit", "-replace", "github.com/punctual/punctual=" + must(filepath.Abs(*releaseDir)), modfile},
		{"build", "-mod=mod", "-modfile", modfile, "-o", releaseProgram, "./timers"},
	} {
		command := exec.Command("go", args...)
		command.Stderr = os.Stderr
		check(command.Run())
	}
}

// measurement returns the process that takes one measurement of an implementation.
func measurement(name string, args ...string) *exec.Cmd {
	program := must(os.Executable())
	name, isRelease := strings.CutPrefix(name, releasePrefix)
	if isRelease {
		program = releaseProgram
	}
	command := exec.Command(program, append([]string{"-impl", name}, args...)...)
	command.Stderr = os.Stderr
	return command
}

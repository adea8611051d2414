// Package cpuprofile serves the benchmarks' -cpuprofile flags.
package cpuprofile

import (
	"os"
	"runtime/pprof"
)

// Start profiles into the file at path until stop is called. With no path it does nothing.
func Start(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		_ = file.Close()
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, nil
}

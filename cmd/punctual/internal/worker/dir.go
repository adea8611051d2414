package worker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Dirs returns the folder in which each worker keeps its results and logs. A worker
// file gets the same folder at every start, in whatever order the files are given.
//
// If base is empty, the folders are in the user's cache. Otherwise one worker has
// base itself, and each of the others has a folder inside it.
func Dirs(base string, workers []*Worker) ([]string, error) {
	if base != "" {
		return dirsIn(base, workers)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("name a folder for the worker's logs with --worker-dir: %w", err)
	}
	return foldersIn(filepath.Join(cache, "punctual"), workers), nil
}

// foldersIn names a folder for each worker after the path of its file.
func foldersIn(parent string, workers []*Worker) (dirs []string) {
	for _, w := range workers {
		id := sha256.Sum256([]byte(w.path))
		dirs = append(dirs, filepath.Join(parent, fmt.Sprintf("worker-%x", id[:8])))
	}
	return dirs
}

// dirsIn gives base to the file that had it last, whose path is noted there. If that
// file is no longer given, base goes to the first one that has no folder yet, so
// that a file which was moved keeps its results and logs.
func dirsIn(base string, workers []*Worker) ([]string, error) {
	dirs := foldersIn(base, workers)
	note := filepath.Join(base, "file")
	noted, err := os.ReadFile(note)
	if err != nil && !isAbsent(note) {
		return nil, err
	}
	if owner := slices.IndexFunc(workers, func(w *Worker) bool { return w.path == string(noted) }); owner >= 0 {
		dirs[owner] = base
		return dirs, nil
	}
	heir := slices.IndexFunc(dirs, isAbsent)
	if heir < 0 {
		return dirs, nil
	}
	dirs[heir] = base
	if err := os.MkdirAll(base, 0o700); err != nil {
		return nil, err
	}
	return dirs, os.WriteFile(note, []byte(workers[heir].path), 0o600)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

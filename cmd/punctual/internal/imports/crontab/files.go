package crontab

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/internal/document"
)

// maxText is the most bytes of crontab in one import. More would not fit a worker file.
const maxText = workerfile.MaxSize

var errTooLong = fmt.Errorf("the crontabs are over %d MiB: import them in parts", maxText>>20)

// A Place is where a crontab lies, which decides how cron reads it.
type Place int

const (
	// Loose is a file that cron does not read where it lies, such as a saved
	// "crontab -l". It is read as people type and save such files.
	Loose Place = iota
	// System is /etc/crontab or a file in /etc/cron.d. Each line names its user.
	System
	// Spool is a user's installed crontab. The file is named after the user.
	Spool
)

// File is one crontab.
type File struct {
	Path    string
	Place   Place
	Text    string
	Ignored string // if not empty, why cron does not read the file
}

// ReadLoose reads a crontab that has no path, such as standard input.
func ReadLoose(name string, input io.Reader) (File, error) {
	text, err := document.Load(input)
	switch {
	case err != nil:
		return File{}, fmt.Errorf("%s: %w", name, err)
	case bytes.ContainsRune(text, 0):
		return File{}, fmt.Errorf("%s is not text: save it as UTF-8", name)
	}
	return File{Path: name, Text: string(text)}, nil
}

// ReadPaths reads crontabs, and folders of them. A file that is named twice is read once.
func ReadPaths(paths []string, options Options) ([]File, error) {
	r := pathReader{Options: options, seen: map[string]bool{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			err = r.readFolder(path)
		case len(paths) == 1 && options.contradict(path):
			err = r.readFile(path, Loose)
		default:
			err = r.readFile(path, placeOfFile(path))
		}
		if err != nil {
			return nil, err
		}
	}
	return r.files, nil
}

type pathReader struct {
	Options
	files []File
	seen  map[string]bool // by absolute path
	size  int             // of all the files' text
}

var (
	spoolFolder  = regexp.MustCompile(`/spool/cron(/crontabs|/tabs)?$|/crontabs$`)
	scriptFolder = regexp.MustCompile(`/cron\.(hourly|daily|weekly|monthly|yearly)$`)
)

// absolute resolves links to folders, but not a link that path itself is. Cron takes
// two links to one file for two crontabs.
func absolute(path string) string {
	path, _ = filepath.Abs(path) // it fails only if the working folder is gone, and so will reading
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return filepath.ToSlash(path)
}

func placeOfFile(path string) Place {
	path = absolute(path)
	folder := filepath.ToSlash(filepath.Dir(path))
	switch {
	case strings.Contains(folder+"/", "/spool/cron/"):
		return Spool
	case strings.HasSuffix(folder, "/cron.d"), strings.HasSuffix(path, "/etc/crontab"):
		return System
	}
	return Loose
}

// contradict reports whether --system or --user disagrees with what the file's path implies.
func (o Options) contradict(path string) bool {
	place := placeOfFile(path)
	return o.System != nil && *o.System != (place == System) || place == Spool && o.User != "" && o.User != filepath.Base(path)
}

// readFolder takes a folder for a cron.d, unless its path or --system=false says
// that it is a spool.
func (r *pathReader) readFolder(folder string) error {
	if scriptFolder.MatchString(absolute(folder)) {
		return fmt.Errorf("%s holds scripts, and not crontabs: import the crontab whose line runs them, which is /etc/crontab on Debian", folder)
	}
	place := System
	saidToBeSpool := r.System != nil && !*r.System && filepath.Base(absolute(folder)) != "cron.d"
	if spoolFolder.MatchString(absolute(folder)) || saidToBeSpool {
		place = Spool
	}
	// Debian keeps its spool one level down, beside the folders of at(1).
	if inner := filepath.Join(folder, "crontabs"); place == Spool && exists(inner) {
		folder = inner
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := r.readFile(filepath.Join(folder, entry.Name()), place); err != nil {
			return err
		}
	}
	return nil
}

func (r *pathReader) readFile(path string, place Place) error {
	if r.seen[absolute(path)] {
		return nil
	}
	r.seen[absolute(path)] = true
	file, err := r.load(File{Path: path, Place: place})
	if err != nil {
		return err
	}
	r.files = append(r.files, file)
	if r.size += len(file.Text); r.size > maxText {
		return errTooLong
	}
	return nil
}

func (r *pathReader) load(file File) (File, error) {
	if file.Place != Loose {
		if info, err := os.Stat(file.Path); err != nil || !info.Mode().IsRegular() {
			file.Ignored = "it is not a regular file"
			if os.IsPermission(err) {
				return file, err
			}
			return file, nil
		}
	}
	input, err := os.Open(file.Path)
	if err != nil {
		return file, err
	}
	defer input.Close()
	if file.Place == Loose {
		return ReadLoose(file.Path, input)
	}
	// Cron takes the bytes as they are, whatever their encoding.
	text, err := io.ReadAll(io.LimitReader(input, maxText+1))
	if err != nil {
		return file, err
	}
	file.Text = string(text)
	file.Ignored, err = r.cronOf(file).whyIgnored(file)
	return file, err
}

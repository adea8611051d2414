package reload

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of a directory, which also end a loop of symbolic links.
const (
	maxEntries = 10_000
	maxDepth   = 16
)

var (
	// ErrEmpty reports a file with nothing but blanks, or a directory with no files.
	ErrEmpty = errors.New("empty")
	// ErrTooLarge reports content past the limit of [WithMaxSize], or a
	// directory with over 10,000 entries or 16 levels.
	ErrTooLarge = errors.New("too large")
)

// Files are the contents of a directory's files, by slash-separated path within it.
type Files = map[string][]byte

// A snapshot is the content, or the error, that one poll found. A watched file has the name "".
type snapshot struct {
	files Files
	err   error
}

type fingerprint [sha256.Size]byte

func (s snapshot) fingerprint() fingerprint {
	if s.err != nil {
		return sha256.Sum256([]byte(s.err.Error()))
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		_, _ = fmt.Fprintf(hash, "%q %d\n", name, len(s.files[name]))
		hash.Write(s.files[name])
	}
	return fingerprint(hash.Sum(nil))
}

// A source is a file or directory to look at.
type source struct {
	path    string
	isDir   bool
	maxSize int64
}

func (s source) read() snapshot {
	r := reading{source: s, files: Files{}}
	info, err := os.Stat(s.path)
	switch {
	case err != nil:
	case s.isDir && !info.IsDir():
		err = errors.New("not a directory, but the decoder takes reload.Files")
	case s.isDir:
		err = r.addDir("", 0)
	case info.IsDir():
		err = errors.New("a directory, but the decoder takes []byte and not reload.Files")
	case !info.Mode().IsRegular():
		err = errors.New("not a regular file") // opening a pipe could block for ever
	default:
		err = r.addFile("")
	}
	return snapshot{r.files, err}
}

// A reading collects the files of a snapshot, and counts them against the limits.
type reading struct {
	source
	files   Files
	size    int64
	entries int
}

func (r *reading) addFile(name string) error {
	file, err := os.Open(filepath.Join(r.path, name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, min(r.maxSize-r.size, math.MaxInt64-1)+1))
	if r.size += int64(len(data)); r.size > r.maxSize {
		return fmt.Errorf("%w: over %d bytes (see reload.WithMaxSize)", ErrTooLarge, r.maxSize)
	}
	if err != nil {
		return err
	}
	// Windows saves text with a byte order mark, or as UTF-16, and decoders refuse both.
	r.files[name], _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return err
}

func (r *reading) addDir(dir string, depth int) error {
	entries, err := os.ReadDir(filepath.Join(r.path, dir))
	if err != nil {
		return err
	}
	if r.entries += len(entries); r.entries > maxEntries || depth > maxDepth {
		return fmt.Errorf("%w: over %d entries or %d levels, at %q", ErrTooLarge, maxEntries, maxDepth, dir)
	}
	for _, entry := range entries {
		if ignored(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		info, err := os.Stat(filepath.Join(r.path, name)) // follows links, as a ConfigMap needs
		switch {
		case err != nil:
		case info.IsDir():
			err = r.addDir(name, depth+1)
		case info.Mode().IsRegular():
			err = r.addFile(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ignoredNames are hidden files, Kubernetes' ..data among them, and what
// editors, patch and package managers leave behind.
var ignoredNames = []string{
	".*", "*~", "~$*", "#*#", "4913", "*.swp", "*.swo", "*.swx", "*.bak", "*.tmp", "*.old", "*.orig", "*.rej",
	"*.save", "*.save.[0-9]*", "*___jb_*___", "*.dpkg-*", "*.rpmnew", "*.rpmsave", "thumbs.db", "desktop.ini", "lost+found",
}

func ignored(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(ignoredNames, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// filled returns the names of the files that hold something. It fails if there
// are none, or if a file that was filled before is still there but blank.
func filled(files Files, before map[string]bool) (map[string]bool, error) {
	now := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if len(bytes.Trim(files[name], " \t\r\n\x00\ufeff")) > 0 {
			now[name] = true
		} else if before[name] && name != "" {
			return nil, fmt.Errorf("%q is now %w: delete it if it is no longer wanted", name, ErrEmpty)
		}
	}
	if len(now) == 0 {
		return nil, ErrEmpty
	}
	return now, nil
}

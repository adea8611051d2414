package xxl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/punctual/punctual/jobs/internal/wire"
)

const (
	maxLogBytes  = 64 << 20 // of one run
	maxLineBytes = 64 << 10
	maxPageBytes = 256 << 10
)

// logStore keeps a file for each attempt that logs, in a folder for each UTC day.
type logStore struct {
	dir     string
	logger  *slog.Logger
	offsets *lru.Cache[logLine, int64] // the byte at which a recent page ended, so that the next need not read the file from its start
}

type logLine struct {
	run    wire.AttemptKey
	number int
}

func newLogStore(dir string, logger *slog.Logger) logStore {
	offsets, _ := lru.New[logLine, int64](256) // the size is valid
	return logStore{dir, logger, offsets}
}

func (s logStore) path(run wire.AttemptKey) string {
	day := time.UnixMilli(run.Time).UTC().Format(time.DateOnly)
	return filepath.Join(s.dir, day, fmt.Sprintf("%d-%d.log", run.AttemptID, run.Time))
}

// open opens an attempt's log. The first release named a log by the attempt's ID
// alone, so open looks for that name too. Such a file belongs to an earlier attempt
// with the same ID if it was last written before this one was handed off.
func (s logStore) open(run wire.AttemptKey) (*os.File, error) {
	const clockSlack = time.Second
	file, err := os.Open(s.path(run))
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	byID := filepath.Join(filepath.Dir(s.path(run)), fmt.Sprintf("%d.log", run.AttemptID))
	if info, statErr := os.Stat(byID); statErr != nil || info.ModTime().Add(clockSlack).Before(time.UnixMilli(run.Time)) {
		return nil, err
	}
	return os.Open(byID)
}

// read returns a page of whole lines. End says that the file has no more.
func (s logStore) read(run wire.AttemptKey, from int) (wire.LogPage, error) {
	page := wire.LogPage{From: from, To: from - 1, Plain: true}
	file, err := s.open(run)
	if errors.Is(err, fs.ErrNotExist) {
		page.End = true
		return page, nil
	} else if err != nil {
		return page, err
	}
	defer file.Close()
	var text strings.Builder
	number := 1
	offset, known := s.offsets.Get(logLine{run, from})
	if known {
		number = from
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, offset, math.MaxInt64), 2*maxLineBytes)
	for ; text.Len() < maxPageBytes; number++ {
		line, err := lines.ReadSlice('\n')
		if page.End = errors.Is(err, io.EOF); page.End {
			break
		} else if err != nil {
			return page, err
		}
		if offset += int64(len(line)); number >= from {
			text.Write(line)
			page.To = number
		}
	}
	s.offsets.Add(logLine{run, number}, offset)
	page.Text = text.String()
	return page, nil
}

func (s logStore) pruneHourly(ctx context.Context, retention time.Duration) {
	for {
		s.prune(time.Now().Add(-retention))
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}

// prune removes the logs that were last written before cutoff.
func (s logStore) prune(cutoff time.Time) {
	days, _ := os.ReadDir(s.dir) // absent until a run logs
	for _, day := range days {
		start, err := time.Parse(time.DateOnly, day.Name())
		if err != nil || start.After(cutoff) {
			continue
		}
		dir := filepath.Join(s.dir, day.Name())
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil && info.ModTime().Before(cutoff) {
				if err := os.Remove(filepath.Join(dir, file.Name())); err != nil {
					s.logger.Warn("cannot remove an old log", "error", err)
				}
			}
		}
		if start.AddDate(0, 0, 1).Before(cutoff) {
			_ = os.Remove(dir) // fails unless it is empty
		}
	}
}

func (s logStore) writer(run wire.AttemptKey) *logWriter { return &logWriter{store: s, run: run} }

// logWriter writes one attempt's log. Each Write must be one line, as slog's handlers
// give them. The first Write creates the file, so an attempt that logs nothing has
// none.
type logWriter struct {
	store logStore
	run   wire.AttemptKey

	mu     sync.Mutex
	file   *os.File
	size   int
	closed bool
}

func (w *logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, fs.ErrClosed
	}
	given := len(line)
	if given > maxLineBytes {
		line = append(line[:maxLineBytes:maxLineBytes], " [line cut at 64 KiB]\n"...)
	}
	if w.size += len(line); w.size > maxLogBytes {
		line, w.closed = []byte("[log cut at 64 MiB]\n"), true
	}
	if err := w.appendLocked(line); err != nil {
		w.closed = true
		w.store.logger.Error("cannot write a run's log", "attemptID", w.run.AttemptID, "error", err)
		return 0, err
	}
	return given, nil
}

func (w *logWriter) appendLocked(line []byte) (err error) {
	if w.file == nil {
		path := w.store.path(w.run)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
	}
	_, err = w.file.Write(line)
	return err
}

func (w *logWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.file != nil {
		_ = w.file.Close() // writes are unbuffered
	}
}

package xxl

import (
	"errors"
	"io"
	"io/fs"

	"github.com/punctual/punctual/jobs/internal/logend"
	"github.com/punctual/punctual/jobs/internal/wire"
)

// withLogEnds adds the end of its log to each failure, for the center to keep. It
// returns as many of the results as then fit in one call.
//
// The ends are read only now, so that the journal need not hold them. An attempt that
// a crash has cut short gets its log in the same way.
func (s logStore) withLogEnds(results []wire.Result) []wire.Result {
	size := 0
	for i := range results {
		if size >= maxBatchBytes {
			return results[:i]
		}
		r := &results[i]
		if r.Code != wire.CodeSuccess && r.Reason != wire.ReasonPostponed && !r.Unstarted {
			var err error
			if r.LogEnd, err = s.end(r.AttemptKey); err != nil && !errors.Is(err, fs.ErrNotExist) {
				s.logger.Error("cannot read a run's log", "attemptID", r.AttemptID, "error", err)
			}
		}
		size += len(r.Message) + len(r.LogEnd)
	}
	return results
}

func (s logStore) end(run wire.AttemptKey) (string, error) {
	file, err := s.open(run)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	const size = logend.Max + 1 // the extra byte shows logend.Of that the log is longer
	text, err := io.ReadAll(io.NewSectionReader(file, max(info.Size()-size, 0), size))
	return logend.Of(string(text)), err
}

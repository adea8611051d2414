package reload

import "time"

// Defaults of the options.
const (
	DefaultMaxSize = 16 << 20
	DefaultSettle  = time.Second
)

// An Option configures [Watch]. A value of zero or less means the default.
type Option func(*options)

type options struct {
	maxSize int64
	settle  time.Duration
}

// WithMaxSize sets the most bytes that the file, or a directory's files
// together, may have.
func WithMaxSize(bytes int64) Option { return func(o *options) { o.maxSize = bytes } }

// WithSettle sets how long a change must stay the same before it is taken. It
// is rounded up to a whole number of intervals. Make it longer than any pause
// of a program that writes the file in place.
func WithSettle(d time.Duration) Option { return func(o *options) { o.settle = d } }

func newOptions(opts []Option) options {
	var o options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if o.maxSize <= 0 {
		o.maxSize = DefaultMaxSize
	}
	if o.settle <= 0 {
		o.settle = DefaultSettle
	}
	return o
}

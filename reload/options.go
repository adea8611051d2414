package reload

import "time"

// Defaults of the options.
const (
	defaultMaxSize = 16 << 20
	defaultSettle  = time.Second
)

// An Option configures [Watch]. A value of zero or less means the default.
type Option func(*options)

type options struct {
	maxSize int64
	settle  time.Duration
}

// WithMaxSize sets the most bytes that the file, or a directory's files
// together, may have. The default is 16 MiB.
func WithMaxSize(bytes int64) Option { return func(o *options) { o.maxSize = bytes } }

// WithSettle sets how long a change must stay the same before it is taken. It
// is rounded up to a whole number of intervals. Make it longer than any pause
// of a program that writes the file in place. The default is one second.
func WithSettle(d time.Duration) Option { return func(o *options) { o.settle = d } }

func newOptions(opts []Option) options {
	var o options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if o.maxSize <= 0 {
		o.maxSize = defaultMaxSize
	}
	if o.settle <= 0 {
		o.settle = defaultSettle
	}
	return o
}

package nudge

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Timer wakes the runtime. Nobody reads its descriptor, and the runtime's timers
// fire with or without it, so errors here cost only precision. The zero value is ready.
type Timer struct {
	file *os.File
	fd   int
}

// worthNudging is the longest wait of which a millisecond is a part that matters.
const worthNudging = 30 * time.Second

// Set wakes the runtime after d, in place of any earlier setting.
func (n *Timer) Set(d time.Duration) {
	if d <= 0 || d > worthNudging {
		return
	}
	if n.file == nil {
		fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
		if err != nil {
			return
		}
		n.file, n.fd = os.NewFile(uintptr(fd), "timerfd"), fd // NewFile registers it with the poller
	}
	_ = unix.TimerfdSettime(n.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
}

// Close releases the descriptor.
func (n *Timer) Close() {
	if n.file != nil {
		_ = n.file.Close()
		n.file = nil
	}
}

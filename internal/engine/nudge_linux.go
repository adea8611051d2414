package engine

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// nudge makes an idle Go runtime look at its timers on time. On Linux it sleeps
// in epoll, in whole milliseconds, and so fires them up to 1.1 ms late. A timerfd
// in its poller ends that sleep. Nobody reads the descriptor, and the timer
// fires with or without it, so errors here cost only precision.
type nudge struct {
	file *os.File
	fd   int
}

// worthNudging is the longest wait of which a millisecond is a part that matters.
const worthNudging = 30 * time.Second

func (n *nudge) after(d time.Duration) {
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

func (n *nudge) close() {
	if n.file != nil {
		_ = n.file.Close()
		n.file = nil
	}
}

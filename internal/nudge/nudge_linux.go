package nudge

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Timer calls Ring when its time has come, and perhaps at other times too. A runtime
// whose processors are all busy seldom polls, so back it up with an ordinary timer.
// From its first use until Close it has a goroutine.
type Timer struct {
	Ring func() // with nil, the timer does nothing

	file *os.File
	fd   int
}

// worthNudging is the longest wait in which a millisecond still matters.
const worthNudging = 30 * time.Second

// Set has Ring called after d, in place of any earlier setting. It reports whether it will be.
func (n *Timer) Set(d time.Duration) bool {
	if n.Ring == nil || d <= 0 || d > worthNudging {
		return false
	}
	if n.file == nil {
		fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
		if err != nil {
			return false
		}
		n.file, n.fd = os.NewFile(uintptr(fd), "timerfd"), fd // NewFile registers it with the poller
		go listen(n.file, n.Ring)
	}
	return unix.TimerfdSettime(n.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) == nil
}

// listen calls ring each time that the timer expires, until its file is closed.
//
// It does not use file.Read. An ordinary system call wakes the runtime's monitor
// thread, which costs several times as much as a run.
func listen(file *os.File, ring func()) {
	var expirations uint64
	expired := func(fd uintptr) bool {
		_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&expirations)), unsafe.Sizeof(expirations))
		return errno == 0
	}
	conn, err := file.SyscallConn()
	for err == nil && conn.Read(expired) == nil {
		ring()
	}
}

// Close releases the descriptor, which ends the goroutine.
func (n *Timer) Close() {
	if n.file != nil {
		_ = n.file.Close()
		n.file = nil
	}
}

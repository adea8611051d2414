// Package nudge is a timer that is more punctual than the Go runtime's, on Linux.
//
// An idle runtime sleeps in epoll for whole milliseconds, and so fires its own timers
// up to 1.1 ms late. While it collects garbage, it may not look at them for 10 ms. In
// both cases it does watch its network poller, so a timerfd there is noticed at once.
package nudge

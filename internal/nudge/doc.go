// Package nudge makes an idle Go runtime look at its timers on time. On Linux it
// sleeps in epoll, in whole milliseconds, and so fires them up to 1.1 ms late. A
// timerfd in its poller ends that sleep.
package nudge

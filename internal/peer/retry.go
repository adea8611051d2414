package peer

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that a Retry-After header asks for, in seconds or
// as a date. It returns zero for any other text.
func RetryAfter(text string) time.Duration {
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(text, 10, 16) // a larger number gives 65,535
	return time.Duration(seconds) * time.Second
}

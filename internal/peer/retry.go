package peer

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads the header of that name: seconds or a date. It is zero for anything else.
func RetryAfter(text string) time.Duration {
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(text, 10, 16) // the greatest, if out of range
	return time.Duration(seconds) * time.Second
}

package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// daysFlag is a duration that may also be given in whole days, as in "30d".
type daysFlag time.Duration

func (f *daysFlag) Type() string { return "duration" }

func (f *daysFlag) String() string {
	if d := time.Duration(*f); d%day != 0 {
		return d.String()
	}
	return strconv.Itoa(int(time.Duration(*f)/day)) + "d"
}

func (f *daysFlag) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	d, err := time.ParseDuration(text)
	if count, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16) // 16 bits of days fit a Duration
		d = time.Duration(days) * day
	}
	if err != nil {
		return errors.New("give days or a duration, such as 30d or 12h")
	}
	*f = daysFlag(d)
	return nil
}

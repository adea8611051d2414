package cron

import (
	"errors"
	"fmt"
	"strings"

	"github.com/punctual/punctual/internal/human"
)

var macros = map[string][]string{
	"@yearly":   {"0", "0", "1", "1", "*"},
	"@annually": {"0", "0", "1", "1", "*"},
	"@monthly":  {"0", "0", "1", "*", "*"},
	"@weekly":   {"0", "0", "*", "*", "0"},
	"@daily":    {"0", "0", "*", "*", "*"},
	"@midnight": {"0", "0", "*", "*", "*"},
	"@hourly":   {"0", "*", "*", "*", "*"},
}

func (e *Expression) readMacro(words []string) error {
	name := strings.ToLower(words[0])
	rest := strings.Join(words[1:], " ")
	fields, known := macros[name]
	switch {
	case name == "@every":
		return e.readPeriod(rest)
	case name == "@reboot":
		return errors.New(`macro "@reboot" names no time: run the task once when the program starts instead`)
	case !known:
		return fmt.Errorf("macro %.40q: want @yearly, @annually, @monthly, @weekly, @daily, @midnight, @hourly or @every", words[0])
	case rest != "":
		return fmt.Errorf("%.40q after %s: want nothing there", rest, name)
	}
	return e.read(Unix, fields)
}

func (e *Expression) readPeriod(text string) error {
	period, err := human.Duration(text)
	if err != nil {
		return fmt.Errorf("want a positive duration after @every, but %w", err)
	}
	if e.dialect == Robfig {
		period = robfigPeriod(period)
	} else {
		e.dialect = Unix
	}
	if period <= 0 {
		return errors.New("want a positive duration after @every")
	}
	e.period = period
	return nil
}

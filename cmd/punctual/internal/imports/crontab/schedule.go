package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Package cron takes more forms than cron itself does, such as 5/10 and L, and gives a
// meaning to some that cron reads past, such as 1#2. This file reads a schedule as cron does.

var macros = []string{"@reboot", "@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"}

type timeField struct {
	name        string
	least, most int
	names       []string // of the values, from least
}

var timeFields = []timeField{
	{name: "minute", most: 59},
	{name: "hour", most: 23},
	{name: "day", least: 1, most: 31},
	{name: "month", least: 1, most: 12, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{name: "weekday", most: 7, names: strings.Fields("sun mon tue wed thu fri sat")},
}

var (
	// listItem matches the first item of a list: *, a value or a range, and then perhaps a step.
	listItem = regexp.MustCompile(`^(?:\*|(?P<first>[[:alnum:]]+)(?:-(?P<last>[[:alnum:]]*))?)(?P<step>/[[:alnum:]]*)?`)
	// randomField is cronie's "some time from a to b". Either end may be left out.
	randomField = regexp.MustCompile(`^(\w*)~\w*$`)
)

// errNeverMatches is for a schedule that cron accepts, but that has a field with no value.
var errNeverMatches = errors.New("a range that runs backward matches nothing")

// readSchedule returns a schedule as this cron understands it, or why cron refuses it.
func (c Cron) readSchedule(schedule string) (string, error) {
	if slices.Contains(macros, schedule) {
		return schedule, nil
	}
	fields := strings.Split(schedule, " ")
	if len(fields) != len(timeFields) {
		return "", fmt.Errorf("%.40q is no schedule", schedule)
	}
	for i, text := range fields {
		var ok bool
		if fields[i], ok = c.readField(timeFields[i], text); !ok {
			return "", fmt.Errorf("%.40q is no %s", text, timeFields[i].name)
		}
	}
	if slices.Contains(fields, "") {
		return "", errNeverMatches
	}
	return strings.Join(fields, " "), nil
}

// readField returns the items of a field that match anything.
func (c Cron) readField(field timeField, text string) (string, bool) {
	if random := randomField.FindStringSubmatch(text); random != nil && c == Cronie {
		text = cmp.Or(random[1], strconv.Itoa(field.least))
	}
	var items []string
	for more := true; more; text, more = strings.CutPrefix(text, ",") {
		match := listItem.FindStringSubmatch(text)
		if match == nil {
			return "", false
		}
		item := match[0]
		backward, ok := c.checkItem(field, item, match[1], match[2], match[3])
		if !ok {
			return "", false
		}
		if !backward {
			items = append(items, item)
		}
		text = text[len(item):]
	}
	// Debian's cron skips whatever follows the list in its field.
	return strings.Join(items, ","), text == "" || c == Debian
}

func (c Cron) checkItem(field timeField, item, first, last, step string) (backward, ok bool) {
	if step != "" {
		if n, err := strconv.Atoi(step[1:]); err != nil || n == 0 {
			return false, false
		}
	}
	if first == "" { // it is *
		return false, true
	}
	from, fromOK := field.value(first)
	if !strings.Contains(item, "-") {
		return false, fromOK && step == ""
	}
	to, toOK := field.value(last)
	endsOnSunday := c == Cronie && field.name == "weekday" && to == 0 // as in fri-sun
	return from > to && !endsOnSunday, fromOK && toOK
}

func (f timeField) value(text string) (int, bool) {
	if i := slices.Index(f.names, strings.ToLower(text)); i >= 0 {
		return f.least + i, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= f.least && n <= f.most
}

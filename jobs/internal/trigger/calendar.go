package trigger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/each"
	"github.com/punctual/punctual/jobs/model"
	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

// maxCalendarRules bounds Hours and Cron, since each is tried in turn.
const maxCalendarRules = 50

// ParseCalendar checks a calendar, and returns the times that it leaves out.
func ParseCalendar(c model.Calendar) (exclusions []timeutil.Calendar, fault *check.FieldError) {
	fault = cmp.Or(
		check.Name("name", c.Name),
		check.Count("dates", len(c.Dates), check.MaxExclusions),
		check.Count("weekdays", len(c.Weekdays), check.MaxExclusions),
		check.Count("monthDays", len(c.MonthDays), 31),
		check.Count("hours", len(c.Hours), maxCalendarRules),
		check.Count("cron", len(c.Cron), maxCalendarRules),
	)
	if fault != nil {
		return nil, fault
	}
	into := func(field string) func(timeutil.Calendar, error) {
		return func(exclusion timeutil.Calendar, err error) {
			exclusions = append(exclusions, exclusion)
			if err != nil && fault == nil {
				fault = check.Invalid(field, "%w", err)
			}
		}
	}
	dates, yearly, dateFault := parseDates(c.Dates)
	weekdays, weekdayFault := parseWeekdays(c.Weekdays)
	fault = cmp.Or(dateFault, weekdayFault)
	if len(dates) > 0 {
		into("dates")(timeutil.ExcludeDates(dates...))
	}
	if len(yearly) > 0 {
		into("dates")(timeutil.ExcludeYearly(yearly...))
	}
	if len(weekdays) > 0 {
		into("weekdays")(timeutil.ExcludeWeekdays(weekdays...))
	}
	if len(c.MonthDays) > 0 {
		into("monthDays")(excludeMonthDays(c.MonthDays))
	}
	for i, hours := range c.Hours {
		into(fmt.Sprintf("hours[%d]", i))(excludeHours(hours))
	}
	for i, expr := range c.Cron {
		into(fmt.Sprintf("cron[%d]", i))(cron.Exclude(expr))
	}
	return exclusions, fault
}

func parseDates(texts []string) (dates []timeutil.Date, yearly []timeutil.MonthDay, fault *check.FieldError) {
	for i, text := range texts {
		if date, err := timeutil.ParseDate(text); err == nil {
			dates = append(dates, date)
		} else if date, err := timeutil.ParseMonthDay(text); err == nil {
			yearly = append(yearly, date)
		} else {
			return nil, nil, check.Invalid(fmt.Sprintf("dates[%d]", i), "%.40q is not a real date as YYYY-MM-DD or MM-DD", text)
		}
	}
	return dates, yearly, nil
}

func parseWeekdays(texts []string) (days []time.Weekday, fault *check.FieldError) {
	week := []time.Weekday{time.Sunday, time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday}
	for i, text := range texts {
		word := check.Keyword(text)
		day := slices.IndexFunc(week, func(d time.Weekday) bool { return len(word) >= 3 && strings.HasPrefix(check.Keyword(d.String()), word) })
		if day < 0 {
			return nil, check.Invalid(fmt.Sprintf("weekdays[%d]", i), "%.40q is not a day such as saturday or sat", text)
		}
		days = append(days, week[day])
	}
	return days, nil
}

func excludeMonthDays(days []int) (timeutil.Calendar, error) {
	for _, day := range days {
		if day < 1 || day > 31 {
			return nil, fmt.Errorf("%d is not a day from 1 to 31", day)
		}
	}
	return cron.Exclude("* * " + strings.Join(each.Map(days, func(day int) string { return fmt.Sprint(day) }), ",") + " * *")
}

func excludeHours(text string) (timeutil.Calendar, error) {
	first, second, _ := strings.Cut(text, "-")
	from, fromErr := timeutil.ParseTimeOfDay(first)
	to, toErr := timeutil.ParseTimeOfDay(second)
	if fromErr != nil || toErr != nil {
		return nil, fmt.Errorf("%.40q is not a range such as 22:00-06:00", text)
	}
	return timeutil.ExcludeDailyRange(from, to)
}

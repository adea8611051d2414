package xxljob

import (
	"fmt"
	"regexp"
	"strings"
)

// xxl-job's parser takes as much of each item in a cron field as it understands, and
// ignores the rest. So to it, 9，10 with a full-width comma is 9, and MON/2 is MON.
// These patterns match the part that it understands.
const (
	numbers = `\?|\*(/\d+)?|/\d+|\d+(-\d+)?(/\d+)?`
	names   = `[a-z]{3}(-[a-z]{3})?`
)

var (
	numberItem  = regexp.MustCompile(`^(` + numbers + `)`)
	dayItem     = regexp.MustCompile(`(?i)^(L(-\d+)?W?|\d+W|` + numbers + `)`)
	monthItem   = regexp.MustCompile(`(?i)^(` + names + `|` + numbers + `)`)
	weekdayItem = regexp.MustCompile(`(?i)^(([a-z]{3}|\d+)(L|#\d+)|` + names + `|L|` + numbers + `)`)

	// itemOfField is for second, minute, hour, day, month, weekday and year.
	itemOfField = []*regexp.Regexp{numberItem, numberItem, numberItem, dayItem, monthItem, weekdayItem, numberItem}

	everyWithZeroStep = regexp.MustCompile(`^\*/0+$`)
)

const dayField = 3

// unsureDays matches day fields on which xxl-job's releases disagree with each other, or
// with package cron: L in a list, a day before L that some months lack, and any W.
// Release 2.4 fires for 31W in some months of 30 days, and 3.4 loses times on W days.
var unsureDays = regexp.MustCompile(`(?i)L.*,|,.*L|L-0*(2[89]|3\d)|W`)

// cronAsItFired rewrites a cron text as xxl-job read it, and notes every difference.
func (s *source) cronAsItFired(text string) (string, error) {
	typed := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' })
	var fields []string
	for i, field := range typed[:min(len(typed), len(itemOfField))] { // it ignores an eighth field too
		var items []string
		for item := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == ',' }) {
			understood := itemOfField[i].FindString(item)
			if understood == "" {
				return "", fmt.Errorf("xxl-job cannot read %.40q in %.80q either", item, text)
			}
			items = append(items, everyWithZeroStep.ReplaceAllString(understood, "*"))
		}
		if items == nil {
			return "", fmt.Errorf("%.80q has a field of commas only", text)
		}
		fields = append(fields, strings.Join(items, ","))
	}
	fired := strings.Join(fields, " ")
	if fired != strings.Join(typed, " ") {
		s.note("%.80q is written as %.80q, which is how xxl-job read it", text, fired)
	}
	if len(fields) > dayField && unsureDays.MatchString(fields[dayField]) {
		s.note(`its days, %.40q, may differ from those of your xxl-job; compare its next times there with those of: punctual next --dialect quartz %.80q`, fields[dayField], fired)
	}
	return fired, nil
}

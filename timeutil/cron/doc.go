// Package cron reads cron expressions in the Unix, Spring, Quartz and Robfig dialects.
// Each means here what it means in the system that it came from.
//
//	Unix            minute hour day month weekday          0 9 * * 1-5
//	Spring   second minute hour day month weekday          0 0 9 * * MON-FRI
//	Quartz   second minute hour day month weekday [year]   0 0 9 ? * 2-6
//	Robfig [second] minute hour day month weekday          0 9 * * 1-5
//
// [Parse] returns an [Expression], which is a [timeutil.Rule] and follows that
// package's daylight-saving policy. Five fields are Unix and seven are Quartz.
// Six may be Spring or Quartz, which number weekdays differently; where that
// matters, Parse returns [ErrAmbiguous] rather than guess. [Robfig], which is
// what robfig/cron and gocron mean, is taken only when named.
//
// A field is a list of values (5, MON), ranges (9-17), stars, and any of those
// with a step (*/15). The day field also takes L (the last day), L-3, 15W (the
// nearest weekday) and LW; the weekday field takes FRIL (the last Friday) and
// FRI#2 (the second). docs/cron.md says which dialect has which.
//
// In place of the fields may stand @yearly, @annually, @monthly, @weekly,
// @daily, @midnight, @hourly, or @every and a duration, or "-" for never. Before
// them may stand CRON_TZ=zone or TZ=zone, and after them a dialect in brackets:
// "(Quartz)".
package cron

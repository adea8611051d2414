// Package timeutil is the calendar arithmetic of scheduling: rules that say
// when something happens. It reads no clock and starts no goroutine.
//
// A [Rule] gives the next time after any other. Build one with [Hourly],
// [AlignedMinutes], [Daily], [Weekly], [Monthly], [DailyWindow], [EveryDays],
// [EveryWeeks], [EveryMonths] or [Every], or parse one with package cron.
// Combine rules with [Union], [Between], [In] and [Except], which takes a
// [Calendar] of times to leave out. [NextN] lists what a rule will do.
//
// Rules are immutable and safe for concurrent use. Each has a String that is
// readable and differs between different rules.
//
// # Zones and daylight saving
//
// A rule is read in the zone of Next's argument, unless bound to one by [In].
//
// A rule with times in all 24 hours of the day follows the real clock: it
// fires in both passes of a repeated hour, and not for skipped times.
//
// Any other rule names fixed times of day, and each fires once. A repeated
// time fires on its first pass. Skipped times fire as one, at the first
// instant after the gap.
package timeutil

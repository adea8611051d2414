package timeutil_test

import (
	"fmt"
	"log"
	"time"

	"github.com/punctual/punctual/timeutil"
)

func ExampleDaily() {
	rule, err := timeutil.Daily(2, 30, 0)
	if err != nil {
		log.Fatal(err)
	}
	newYork, _ := time.LoadLocation("America/New_York")
	for _, t := range timeutil.NextN(rule, time.Date(2027, 3, 13, 0, 0, 0, 0, newYork), 3) {
		fmt.Println(t)
	}
	// Output:
	// 2027-03-13 02:30:00 -0500 EST
	// 2027-03-14 03:00:00 -0400 EDT
	// 2027-03-15 02:30:00 -0400 EDT
}

func ExampleExcept() {
	open, closed := timeutil.TimeOfDay{Hour: 9}, timeutil.TimeOfDay{Hour: 17}
	office, err := timeutil.DailyWindow(4*time.Hour, open, closed, time.Monday, time.Friday)
	if err != nil {
		log.Fatal(err)
	}
	holidays, err := timeutil.ExcludeYearly(timeutil.MonthDay{Month: time.January, Day: 1})
	if err != nil {
		log.Fatal(err)
	}
	rule, err := timeutil.Except(office, holidays)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(rule)
	for _, t := range timeutil.NextN(rule, time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC), 4) {
		fmt.Println(t.Format("Mon 2 Jan 15:04"))
	}
	// Output:
	// (every 4h0m0s from 09:00 to 17:00 on Monday, Friday) except yearly on 01-01
	// Mon 4 Jan 09:00
	// Mon 4 Jan 13:00
	// Mon 4 Jan 17:00
	// Fri 8 Jan 09:00
}

func ExampleMonthly() {
	payday, err := timeutil.Monthly(timeutil.TimeOfDay{Hour: 18}, 15, timeutil.LastDay)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(payday.Next(time.Date(2028, 2, 20, 0, 0, 0, 0, time.UTC)))
	// Output: 2028-02-29 18:00:00 +0000 UTC
}

package cron_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/punctual/punctual/timeutil"
	"github.com/punctual/punctual/timeutil/cron"
)

func ExampleParse() {
	e, err := cron.Parse("CRON_TZ=Europe/Berlin 0 9 * * MON-FRI")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Describe())
	fmt.Println(e.Next(time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)))
	// Output:
	// at 09:00, Monday to Friday (Europe/Berlin)
	// 2027-01-04 09:00:00 +0100 CET
}

func ExampleWithDialect() {
	_, err := cron.Parse("0 0 9 ? * 2")
	fmt.Println(errors.Is(err, cron.ErrAmbiguous))

	e, _ := cron.Parse("0 0 9 ? * 2", cron.WithDialect(cron.Quartz))
	fmt.Println(e, "is", e.Describe())
	// Output:
	// true
	// 0 0 9 ? * 2 (Quartz) is at 09:00, on Monday
}

func ExampleExclude() {
	night, _ := cron.Exclude("* 22-23,0-5 * * *")
	rule, _ := timeutil.Except(timeutil.Hourly(), night)
	fmt.Println(rule.Next(time.Date(2027, 1, 1, 21, 0, 0, 0, time.UTC)))
	// Output: 2027-01-02 06:00:00 +0000 UTC
}

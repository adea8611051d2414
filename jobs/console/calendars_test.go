package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

const holidayFile = `BEGIN:VCALENDAR
BEGIN:VEVENT
DTSTART;VALUE=DATE:20310411
SUMMARY:Good Friday
END:VEVENT
BEGIN:VEVENT
DTSTART;VALUE=DATE:20311001
DTEND;VALUE=DATE:20311003
SUMMARY:<img src=x>
END:VEVENT
END:VCALENDAR
`

func (b *browser) chooseFile(content string) {
	name := filepath.Join(b.t.TempDir(), "holidays.ics")
	require.NoError(b.t, os.WriteFile(name, []byte(content), 0o600))
	b.do(chromedp.SetUploadFiles(input("file"), []string{name}))
}

func (r *rig) onlyCalendar() jobs.Calendar {
	calendars, err := r.Calendars(r.t.Context())
	require.NoError(r.t, err)
	require.Len(r.t, calendars, 1)
	return calendars[0]
}

func TestBrowserMakesACalendarFromDatesAndAFile(t *testing.T) {
	b := signedInBrowser(t, console.Operator)
	b.follow("Calendars")
	b.follow("Create a calendar")
	b.fill("name", "bank", "dates", "12-25 Christmas\r01/02/2031")
	b.load(http.StatusBadRequest, click("Create calendar"))
	b.sees("#dates-note", "Line 2", "which number is the month")

	b.chooseFile("Date,Name")
	b.load(http.StatusBadRequest, click("Show its dates"))
	b.sees("#file-note", "not an iCalendar")
	b.fill("dates", "12-25 Christmas")
	b.chooseFile(holidayFile)
	b.follow("Show its dates")
	assert.Equal(t, "12-25 Christmas\n2031-04-11 # Good Friday\n2031-10-01 # <img src=x>\n2031-10-02 # <img src=x>", b.value("dates"))
	b.screenshot("calendar-form")

	b.fill("dates", "12-25\r2031-04-11 # the others are no holidays")
	b.do(chromedp.Click(chromedp.CSS("[value=Sunday]")))
	b.fill("hours", "22:00-06:00")
	b.load(http.StatusOK, chromedp.KeyEvent("\r"))
	want := jobs.Calendar{Name: "bank", Dates: []string{"12-25", "2031-04-11"}, Weekdays: []string{"sunday"}, Hours: []string{"22:00-06:00"}}
	assert.Equal(t, want, b.onlyCalendar())

	b.follow("Edit")
	b.chooseFile(holidayFile)
	want.MonthDays = []int{15}
	require.NoError(t, b.PutCalendar(t.Context(), want)) // a colleague, meanwhile
	b.follow("Save calendar")
	want.Dates = append(want.Dates, "2031-10-01", "2031-10-02")
	assert.Equal(t, want, b.onlyCalendar())

	b.put(jobs.Job{Name: "payroll", Handler: "local", Triggers: []jobs.Trigger{{Cron: "0 9 1 * *", Calendar: "bank"}}}, jobs.Job{Name: "other", Handler: "local"})
	b.open("/calendars/bank?year=2030")
	b.follow("2031")
	b.sees("#users", "payroll")
	assert.Equal(t, 1, evaluate[int](b, `document.querySelectorAll("#users li").length`))
	assert.Equal(t, "Left out: 6, 11, 13, 15, 20, 27", evaluate[string](b, `document.querySelectorAll(".month")[3].ariaLabel`))
	b.screenshot("calendar")

	b.sees(".heading", "It can be deleted once no job uses it.")
	require.NoError(t, b.Delete(t.Context(), "payroll"))
	b.refresh()
	b.sees(".heading", "Delete")
	b.follow("Delete")
	b.sees("main", "No calendars yet")
}

func TestCalendarPages(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("sam", console.Operator)
	lastYear := time.Now().Year() - 1
	c.post("/new-calendar", "name", "old", "dates", fmt.Sprint(lastYear, "-05-01"), "hours", "00:00-12:00, 12:00-24:00").is(http.StatusSeeOther)
	c.get("/calendars/old?year=2031").has("365 whole days", "has passed")
	c.get("/calendars/old?year=x").is(http.StatusBadRequest)
	c.post("/new-calendar", "name", " old ").is(http.StatusBadRequest).has("already a calendar")
	c.post("/new-calendar", "name", "a", "monthDays", "1, last").is(http.StatusBadRequest).has(`id="monthDays-note"`, "not a day")
	c.post("/new-calendar", "name", "a", "hours", "late").is(http.StatusBadRequest).has(`id="hours-note"`, "not a range")
	assert.NotContains(t, c.post("/new-calendar", "name", "a", "cron", "* * * ? * 2").is(http.StatusBadRequest).has("Name the weekdays").body, "WithDialect")
	assert.Len(t, r.onlyCalendar().Dates, 1)

	c.post("/calendars/old/edit", "weekdays", "Sunday").is(http.StatusSeeOther)
	r.put(jobs.Job{Name: "hidden-job", App: "other", Handler: "h", Triggers: []jobs.Trigger{{Cron: "0 9 1 * *", Calendar: "old"}}})
	limited := r.signIn("olga", console.Operator, "billing")
	assert.NotContains(t, limited.get("/calendars/old").is(http.StatusOK).body, "hidden-job")
	limited.get("/new-calendar").is(http.StatusForbidden)
	limited.post("/calendars/old/edit", "dates", "").is(http.StatusForbidden)
}

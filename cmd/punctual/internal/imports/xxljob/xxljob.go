// Package xxljob reads the jobs of xxl-job 2.2 to 3.4 from its database, and writes
// each as the job that behaves the same here.
package xxljob

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/jobs"
)

// Every job is imported paused. Its group says whether it should be resumed.
const (
	LiveGroup    = "xxl-job"         // it was running, or needs no schedule to run
	StoppedGroup = "xxl-job-stopped" // its schedule was stopped
)

// A source is one row of xxl_job_info, and the job that is being made of it.
type source struct {
	Row
	id       int64
	title    string
	job      jobs.Job
	leftOut  bool
	children []*source
	isChild  bool
	notes    imports.Result // only this job's, so that they are printed together
	note     imports.Noter
}

// Import converts the tables. Zone is that of xxl-job's admin, which no table holds.
func Import(tables Tables, zone *time.Location, now time.Time) imports.Result {
	var result imports.Result
	apps := map[int64]string{}
	for _, group := range tables.Groups {
		apps[group.number("id")] = group.text("app_name")
		noteGroup(group, result.About("app "+group.text("app_name")))
	}
	sources := make([]*source, len(tables.Jobs))
	for i, row := range tables.Jobs {
		sources[i] = newSource(row, apps)
	}
	giveNames(sources)
	linkChildren(sources)
	for _, s := range sources {
		if s.leftOut {
			result.LeftOut++
		} else {
			s.convertSchedule(zone, now)
			s.convertPolicies()
			result.Jobs = append(result.Jobs, s.job)
		}
		result.Notes = append(result.Notes, s.notes.Notes...)
	}
	for _, linked := range FindLinkedApps(result.Jobs) {
		result.About("apps "+linked.String())("move them together, since a job of one starts a child in another: %s", linked.ResumeCommand())
	}
	return result
}

func noteGroup(group Row, note imports.Noter) {
	const fixed = 1 // with type 0, address_list only shows which executors have registered
	if group.number("address_type") == fixed {
		addresses, _ := json.Marshal(strings.Fields(strings.ReplaceAll(group.text("address_list"), ",", " ")))
		note(`a job file cannot hold its fixed addresses; set them in the console, or PUT {"addresses":%s} to /api/v1/apps/%s`, addresses, group.text("app_name"))
	}
	if group.text("access_token") != "" {
		note("its own access token is not carried over; give the app a new one in the console")
	}
}

func newSource(row Row, apps map[int64]string) *source {
	s := &source{Row: row, id: row.number("id"), title: imports.OneLine(cmp.Or(row["job_desc"], row["name"]))}
	s.note = s.notes.About(fmt.Sprintf("job %d (%.40s)", s.id, s.title))
	s.job = jobs.Job{
		Description: imports.Clip(fmt.Sprintf("Job %d of xxl-job: %s", s.id, s.title), jobs.MaxDescription),
		App:         apps[row.number("job_group")],
		Handler:     row.text("executor_handler"),
		Params:      row["executor_param"],
		Paused:      true,
	}
	if problem := s.whyLeftOut(); problem != "" {
		s.note("left out: %s", problem)
		s.leftOut = true
		return s
	}
	s.job.Owner = imports.Clip(row["author"], jobs.MaxName)
	if s.job.Owner != imports.OneLine(row["author"]) {
		s.note("its owner is cut to %d bytes", jobs.MaxName)
	}
	s.job.Channels = imports.Channels(row["alarm_email"], s.note)
	return s
}

func (s *source) whyLeftOut() string {
	isName := func(text string) bool {
		return strings.Trim(text, ".") != "" && imports.Clip(text, jobs.MaxName) == text
	}
	switch glue := s.text("glue_type"); {
	case glue != "" && glue != "BEAN":
		return fmt.Sprintf(`it is %s code, which a center never sends; move its glue_source into a handler, or into a file for "punctual worker"`, glue)
	case !isName(s.job.App):
		return fmt.Sprintf("its executor group, %d, does not exist or has no usable app name", s.number("job_group"))
	case !isName(s.job.Handler):
		return fmt.Sprintf("its handler, %.60q, is not a name of 1 to %d bytes", s.job.Handler, jobs.MaxName)
	case len(s.job.Params) > jobs.MaxParams || !utf8.ValidString(s.job.Params) || strings.ContainsRune(s.job.Params, 0):
		return fmt.Sprintf("its parameters are not UTF-8 text of up to %d KiB", jobs.MaxParams>>10)
	}
	return ""
}

// giveNames names each job by its description. Jobs that share one all get their
// ID too, so that no name depends on which of them came first.
func giveNames(sources []*source) {
	const roomForID = 24
	uses := map[string]int{}
	for _, s := range sources {
		s.job.Name = imports.Clip(cmp.Or(strings.Trim(s.title, ". "), s.job.Handler), jobs.MaxName-roomForID)
		uses[s.job.Name]++
	}
	for _, s := range sources {
		if uses[s.job.Name] == 1 {
			continue
		}
		base := fmt.Sprintf("%s-%d", s.job.Name, s.id)
		s.job.Name = base
		for again := 2; uses[s.job.Name] > 0; again++ { // another job's description may itself be "report-12"
			s.job.Name = fmt.Sprintf("%s-%d", base, again)
		}
		uses[s.job.Name]++
	}
}

package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/ops"
)

var jobEditorRoutes = []route{
	{"GET /new-job", account.Operator, newJobPage},
	{"POST /new-job", account.Operator, submitJob},
	{"GET /jobs/{name}/edit", account.Operator, editJobPage},
	{"POST /jobs/{name}/edit", account.Operator, submitJob},
	{"POST /preview", account.Operator, submitPreview},
}

type jobEditor struct {
	Form                   *form
	Existing               string // the name of the job, unless it is new
	Triggers               []triggerEditor
	Apps, Groups, Handlers []string
	Choices                map[string][]option
	Differences            []string // from what someone else has saved meanwhile
}

type triggerEditor struct {
	Prefix  string
	Open    bool // whether its rarer inputs are in use
	Blank   bool
	Preview jobs.Preview
	Problem string
}

var fixedChoices = map[string][]option{
	"kind":    options("cron", "Cron", "every", "Every", "fixedDelay", "Fixed delay", "at", "Once"),
	"dialect": options("", "Tell from the expression", "unix", "Unix", "spring", "Spring", "quartz", "Quartz and xxl-job"),
	"overlap": options(
		"", "Wait for it to end",
		string(jobs.SkipOverlap), "Skip the new run",
		string(jobs.AllowOverlap), "Run both",
		string(jobs.ReplaceOverlap), "Cancel the old run"),
	"missed": options(
		"", "Run once for all of them",
		string(jobs.RunAllMissed), "Run each of them",
		string(jobs.SkipMissed), "Skip them"),
	"block": options(
		"", "Queue the new run",
		string(jobs.BlockDiscard), "Refuse the new run",
		string(jobs.BlockCover), "Kill the old run"),
	"routing": options(
		"", "Each in turn",
		string(jobs.RouteFirst), "The first",
		string(jobs.RouteLast), "The last",
		string(jobs.RouteRandom), "One at random",
		string(jobs.RouteConsistentHash), "Always the same, by consistent hash",
		string(jobs.RouteLeastFrequently), "The least frequently used",
		string(jobs.RouteLeastRecently), "The least recently used",
		string(jobs.RouteFailover), "The first that answers (failover)",
		string(jobs.RouteBusyover), "The first that is free (busyover)",
		string(jobs.RouteBroadcast), "All, one shard each (broadcast)"),
}

// Choice gives a select its options.
func (e jobEditor) Choice(name string) []option {
	if list, ok := e.Choices[name]; ok {
		return list
	}
	return fixedChoices[name]
}

func (q *request) jobEditor(f *form) (e jobEditor, err error) {
	e = jobEditor{Form: f, Existing: q.Name(), Triggers: q.previews(f)}
	if e.Apps, err = q.AppNames(q.Ctx); err != nil {
		return e, err
	}
	if e.Groups, err = q.Groups(q.Ctx); err != nil {
		return e, err
	}
	nodes, err := q.Nodes(q.Ctx)
	if err != nil {
		return e, err
	}
	for _, node := range nodes {
		e.Handlers = append(e.Handlers, node.Handlers...)
	}
	slices.Sort(e.Handlers)
	e.Handlers = slices.Compact(e.Handlers)

	calendars, err := q.Calendars(q.Ctx)
	names := make([]string, len(calendars))
	for i, calendar := range calendars {
		names[i] = calendar.Name
	}
	e.Choices = map[string][]option{"calendar": optionsOf("None", names)}
	return e, err
}

// previews says what each trigger of the form would do, and leaves the form as it is.
func (q *request) previews(f *form) (list []triggerEditor) {
	for i := range min(f.triggerCount(), jobs.MaxTriggers+1) {
		prefix := triggerPrefix(i)
		t := triggerEditor{Prefix: prefix, Blank: f.Text(prefix+"when") == ""}
		t.Open = slices.ContainsFunc(triggerInputs[3:], func(name string) bool {
			return f.Text(prefix+name) != "" || f.Problems[prefix+name] != ""
		})
		scratch := newForm(f.Values)
		trigger := scratch.trigger(prefix)
		err := scratch.Err()
		if err == nil {
			t.Preview, err = q.Preview(q.Ctx, trigger, previewTimes)
			t.Preview.Description = capital(t.Preview.Description)
		}
		if err != nil {
			failed := ops.Explain(err)
			if t.Problem = failed.Message; len(failed.Fields) > 0 {
				t.Problem = failed.Fields[0].Problem
			}
		}
		list = append(list, t)
	}
	return list
}

func (q *request) showJobEditor(f *form) error {
	editor, err := q.jobEditor(f)
	if err != nil {
		return err
	}
	return q.show("job_editor", editor)
}

// blankTrigger is in the zone that the user reads times in.
func (q *request) blankTrigger() jobs.Trigger { return jobs.Trigger{Zone: q.zone().String()} }

func newJobPage(q *request) error {
	job := jobs.Job{App: q.R.Form.Get("app"), Triggers: []jobs.Trigger{q.blankTrigger()}}
	if !q.User.SeesAll() && len(q.User.Apps) == 1 {
		job.App = q.User.Apps[0]
	}
	if name := q.R.Form.Get("copy"); name != "" {
		original, err := q.Job(q.Ctx, name)
		if err != nil {
			return err
		}
		job = original.Job
		job.Name, job.Version = name+"-copy", 0
	}
	return q.showJobEditor(formOf(job))
}

func editJobPage(q *request) error {
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	return q.showJobEditor(formOf(job.Job))
}

func submitPreview(q *request) error {
	return q.render(http.StatusOK, "job_editor", "preview", q.previews(newForm(q.R.PostForm)))
}

func submitJob(q *request) error {
	f := newForm(q.R.PostForm)
	switch {
	case f.Has("add"):
		f.addTrigger(q.blankTrigger())
		return q.showJobEditor(f)
	case f.Has("remove"):
		f.removeTrigger(f.Get("remove"))
		return q.showJobEditor(f)
	}

	isNew := q.Name() == ""
	var stored jobs.JobInfo
	var missing error
	if !isNew {
		f.Set("name", q.Name())
		stored, missing = q.Job(q.Ctx, q.Name())
	}
	job := f.job(stored.Job)
	err := cmp.Or(missing, f.Err())
	if err == nil {
		var change jobs.Change
		if change, err = q.PutJob(q.Ctx, jobs.PutOptions{CreateOnly: isNew}, job); err == nil {
			return q.finish(nil, q.url("jobs", change.Job), fmt.Sprintf("Saved %s.", change.Job))
		}
	}

	// A refusal by the store must not cost the user what was typed, so the
	// suggestions are left out if they cannot be read either.
	editor, _ := q.jobEditor(f)
	switch {
	case errors.Is(missing, jobs.ErrNotFound):
		f.Problem = "someone else deleted this job while you were editing it. Save again to create it anew"
		f.Del("version")
		editor.Existing = ""
	case errors.Is(err, jobs.ErrConflict) && isNew:
		err = &jobs.FieldError{Field: "name", Problem: "there is already a job of this name"}
	case errors.Is(err, jobs.ErrConflict):
		f.Problem = "someone else changed this job while you were editing it. Save again to replace their version with yours"
		f.Set("version", strconv.FormatInt(stored.Version, 10))
		editor.Differences = differences(formOf(stored.Job), formOf(job))
	}
	return q.showAgain("job_editor", editor, f, err)
}

// differences lists the inputs in which their form is not as mine.
func differences(theirs, mine *form) (lines []string) {
	var names []string
	for _, f := range []*form{theirs, mine} {
		for name := range f.Values {
			if name != "version" && theirs.Get(name) != mine.Get(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		lines = append(lines, name+": "+cmp.Or(strings.TrimSpace(theirs.Get(name)), "(empty)"))
	}
	return lines
}

// previewTimes is how many of a trigger's times the form shows.
const previewTimes = 5

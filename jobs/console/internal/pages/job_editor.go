package pages

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console/internal/account"
	"github.com/punctual/punctual/jobs/console/internal/merge"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/internal/check"
)

var jobEditorRoutes = []route{
	{"GET /new-job", account.Operator, newJobPage},
	{"POST /new-job", account.Operator, submitJob},
	{"GET /jobs/{name}/edit", account.Operator, editJobPage},
	{"POST /jobs/{name}/edit", account.Operator, submitJob},
	{"POST /preview", account.Operator, submitPreview},
}

type jobEditor struct {
	Form         *form
	Existing     string // the name of the job, unless it is new
	Triggers     []triggerEditor
	Apps, Groups []string
	Handlers     []ops.Handler
	Choices      map[string][]option
}

type triggerEditor struct {
	Prefix  string
	Open    bool // some input under "Start, end and exceptions" is filled or refused
	Blank   bool
	Preview jobs.Preview
	Problem string
}

// Choice gives a select its options.
func (e jobEditor) Choice(name string) []option {
	if list, ok := e.Choices[name]; ok {
		return list
	}
	return fixedChoices[name]
}

func (q *request) jobEditor(f *form) (e jobEditor, err error) {
	e = jobEditor{Form: f, Existing: q.Name(), Triggers: q.previews(f, q.Name())}
	if e.Apps, err = q.AppNames(q.Ctx); err != nil {
		return e, err
	}
	if e.Groups, err = q.Groups(q.Ctx); err != nil {
		return e, err
	}
	if e.Handlers, err = q.Handlers(q.Ctx); err != nil {
		return e, err
	}
	calendars, err := q.Calendars(q.Ctx)
	names := make([]string, len(calendars))
	for i, calendar := range calendars {
		names[i] = calendar.Name
	}
	e.Choices = map[string][]option{"calendar": optionsOf("None", names)}
	return e, err
}

// previews says what each trigger of the form would do. Its problems go to a copy of
// the form, so that a half-typed trigger is not marked as refused.
func (q *request) previews(f *form, job string) (list []triggerEditor) {
	stored, _ := q.Job(q.Ctx, job) // a new job has none
	for i := range min(f.triggerCount(), check.MaxTriggers+1) {
		prefix, scratch := triggerPrefix(i), newForm(f.Values)
		preview, err := q.checkTrigger(scratch, prefix, stored.Job)
		preview.Description = capital(preview.Description)
		t := triggerEditor{Prefix: prefix, Blank: f.Text(prefix+"when") == "", Preview: preview, Problem: scratch.problemOf(prefix)}
		if problem := scratch.Problems[prefix+"when"]; problem != "" {
			t.Problem = problem
		} else if err != nil {
			t.Problem = ops.Explain(err).Message
		}
		t.Open = slices.ContainsFunc(foldedInputs, func(name string) bool {
			return f.Text(prefix+name) != "" || f.Problems[prefix+name] != ""
		})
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

// blankTrigger is the trigger that "Add a trigger" starts with. It has the zone of the
// form's last trigger or, if there is none, the page's zone.
func (q *request) blankTrigger(f *form) jobs.Trigger {
	if n := f.triggerCount(); n > 0 {
		return jobs.Trigger{Zone: f.Text(triggerPrefix(n-1) + "zone")}
	}
	return jobs.Trigger{Zone: q.zone().String()}
}

func newJobPage(q *request) error {
	job := jobs.Job{App: q.R.Form.Get("app"), Triggers: []jobs.Trigger{{Zone: q.zone().String()}}}
	if !q.User.SeesAll() && len(q.User.Apps) == 1 {
		job.App = q.User.Apps[0]
	}
	if name := q.R.Form.Get("copy"); name != "" {
		original, err := q.Job(q.Ctx, name)
		if err != nil {
			return err
		}
		job = original.Job
		job.Name = name + "-copy"
	}
	return q.showJobEditor(q.orDraft(formOf(job)))
}

func editJobPage(q *request) error {
	job, err := q.Job(q.Ctx, q.Name())
	if err != nil {
		return err
	}
	return q.showJobEditor(q.orDraft(q.formOfStored(job).editing()))
}

func submitPreview(q *request) error {
	return q.render(http.StatusOK, "job_editor", "preview", q.previews(newForm(q.R.PostForm), q.R.URL.Query().Get("job")))
}

func submitJob(q *request) error {
	f := newForm(q.R.PostForm)
	switch {
	case f.Has("add"):
		f.addTrigger(q.blankTrigger(f))
		return q.showJobEditor(f)
	case f.Has("remove"):
		f.removeTrigger(f.Get("remove"))
		return q.showJobEditor(f)
	}

	save := q.updateJob
	if q.Name() == "" {
		save = q.createJob
	}
	err := save(f)
	if err == nil {
		return q.finish(nil, q.url("jobs", f.Text("name")), fmt.Sprintf("Saved %s.", f.Text("name")))
	}

	// A refusal by the store must not cost the user what was typed, so the
	// suggestions are left out if they cannot be read either.
	editor, _ := q.jobEditor(f)
	return q.showAgain("job_editor", editor, f, err)
}

func (q *request) createJob(f *form) error { return q.saveJob(f, jobs.Job{}) }

func (q *request) updateJob(f *form) error {
	f.Set("name", q.Name())
	var stored jobs.JobInfo
	load := func() (_ *form, err error) {
		stored, err = q.Job(q.Ctx, q.Name())
		return q.formOfStored(stored), err
	}
	return q.saveEdit(f, load, func() error { return q.saveJob(f, stored.Job) })
}

// saveJob saves the form in place of stored, which is zero for a new job.
func (q *request) saveJob(f *form, stored jobs.Job) error {
	job := q.jobIn(f, stored)
	for i := range min(f.triggerCount(), check.MaxTriggers) {
		if _, err := q.checkTrigger(f, triggerPrefix(i), stored); err != nil {
			return err
		}
	}
	if len(f.Problems) == 0 {
		err := q.putJob(job, jobs.PutOptions{})
		if !errors.Is(err, jobs.ErrInvalid) {
			return err
		}
		f.refuseAll(err, q.zone())
	}
	q.findOtherProblems(f, stored)
	return f.Err()
}

func (q *request) putJob(job jobs.Job, options jobs.PutOptions) error {
	options.CreateOnly = job.Version == 0
	_, err := q.PutJob(q.Ctx, options, job)
	if options.CreateOnly && errors.Is(err, jobs.ErrConflict) {
		return &jobs.FieldError{Field: "name", Problem: "there is already a job of this name"}
	}
	return err
}

// formOfStored is formOf, with the rules for merging an edit of the job.
func (q *request) formOfStored(job jobs.JobInfo) *form {
	f := formOf(job.Job)
	f.rules = editRules{
		Rules:    merge.Rules{List: "triggers", ItemKey: "when", Together: map[string]string{"kind": "when", "dialect": "when"}},
		identity: fmt.Sprint(job.ID, " ", job.Created.UnixNano()),
		describe: q.describeTriggerClash,
	}
	return f
}

// describeTriggerClash words a whole trigger or its schedule, which each span several inputs.
func (q *request) describeTriggerClash(field string, side *form) string {
	shown := q.frame()
	switch {
	case field == "" && len(side.Values) == 0:
		return "No such trigger"
	case field == "":
		trigger := q.triggerIn(side, "", jobs.Job{})
		return shown.Describe(trigger) + shown.Bounds(trigger)
	case field == "when" && side.Get("dialect") != "":
		return fmt.Sprintf("%s: %s (%s)", shown.Chosen("kind", side.Get("kind")), side.Get("when"), shown.Chosen("dialect", side.Get("dialect")))
	case field == "when":
		return shown.Chosen("kind", side.Get("kind")) + ": " + side.Get("when")
	}
	return ""
}

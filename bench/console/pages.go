package main

import "time"

// A page is asked for by an administrator, or else by an operator of three apps.
type page struct {
	name, path string
	operator   bool
}

var yesterday = time.Now().AddDate(0, 0, -1).Format(time.DateOnly)

var pages = []page{
	{"overview, last hour", "/", false},
	{"overview, last day", "/?period=day", false},
	{"overview, last week", "/?period=week", false},
	{"overview of three apps", "/?period=day", true},
	{"jobs, each with a long history", "/jobs", false},
	{"jobs, a page near the end", "/jobs?after=job-099", false},
	{"jobs of three apps", "/jobs", true},
	{"jobs, a search that finds nothing", "/jobs?search=nothing", false},
	{"jobs, the same for three apps", "/jobs?search=nothing", true},
	{"jobs, a search that finds the last hundred", "/jobs?search=job+-0999", false},
	{"jobs that are failing", "/jobs?status=failing", false},
	{"jobs that are paused: none", "/jobs?status=paused", false},
	{"jobs that have ended: none", "/jobs?status=ended", false},
	{"one job, with a flow and a long trail", "/jobs/job-000003", false},
	{"one job, with all the requests", "/jobs/job-000007", true},
	{"one job, the last step of a flow", "/jobs/job-000012", false},
	{"requests", "/jobs/job-000007/requests", false},
	{"requests, a search by key", "/jobs/job-000007/requests?search=order-99", false},
	{"requests of one tenant", "/jobs/job-000007/requests?tenant=tenant-3", false},
	{"calendars", "/calendars", false},
	{"one calendar, of every tenth job", "/calendars/holidays", false},
	{"one calendar, for three apps that do not use it", "/calendars/holidays", true},
	{"backfill form", "/jobs/job-000003/backfill", false},
	{"job form", "/jobs/job-000003/edit", false},
	{"runs", "/runs", false},
	{"runs of three apps", "/runs", true},
	{"runs that failed, until yesterday", "/runs?state=failed&to=" + yesterday, false},
	{"runs of one job", "/runs?job=job-000003", false},
	{"runs of one job, by part of its name", "/runs?job=B-000003", false},
	{"runs that failed, by when they ended", "/runs?state=failed&time=ended&from=" + yesterday, false},
	{"runs that ended before any did", "/runs?time=ended&to=2001-01-01", false},
	{"runs that failed and were not rerun", "/runs?state=failed&notRerun=true", false},
	{"runs of one tenant", "/runs?tenant=tenant-3", false},
	{"runs of a tenant that has none", "/runs?tenant=nobody", false},
	{"the question before a rerun of all that failed", "/matching/rerun?state=failed", false},
	{"one run, in a flow", "/runs/4", false},
	{"workers", "/workers", false},
	{"one app", "/apps/app-3", false},
	{"alert channels", "/channels", false},
	{"users", "/users", false},
	{"user form", "/users/operator", false},
	{"audit trail", "/audit", false},
	{"audit trail, a search that finds nothing", "/audit?search=nothing", false},
	{"audit trail of one job", "/audit?job=job-000003", false},
}

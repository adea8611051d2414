package pages

import "github.com/punctual/punctual/jobs"

// fixedChoices are the options of the job form, by input. The default is first.
var fixedChoices = map[string][]option{
	"kind":    options("cron", "Cron", "every", "Every", "fixedDelay", "Fixed delay", "at", "Once"),
	"dialect": options("", "Tell from the expression", "unix", "Unix", "spring", "Spring", "quartz", "Quartz and xxl-job", "robfig", "robfig/cron and gocron"),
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
		string(jobs.BlockCover), "Kill the old run",
		string(jobs.BlockParallel), "Run both (not on Java)"),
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

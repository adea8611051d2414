package ops

import "github.com/punctual/punctual/jobs"

// Status is the one word that the console shows for a job: the first that
// applies of "paused", "failing", "running", "idle" (no time is planned) and "active".
func Status(job jobs.JobInfo) string {
	switch {
	case job.Paused || job.GroupPaused:
		return "paused"
	case job.Failures > 0:
		return "failing"
	case job.Running > 0:
		return "running"
	case job.Next.IsZero():
		return "idle"
	}
	return "active"
}

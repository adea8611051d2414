package xxljob

import (
	"maps"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs"
)

// LinkedApps are apps that must leave xxl-job together, because a job of one starts a
// child in another. If the parent's app moved first, the child would be skipped as
// paused. If the child's did, xxl-job would find no executor for it.
type LinkedApps []string

// ResumeCommand resumes the imported jobs of all the apps at once.
func (apps LinkedApps) ResumeCommand() string {
	return "punctual jobs resume --group " + LiveGroup + " --app " + strings.Join(apps, " --app ")
}

func (apps LinkedApps) String() string { return strings.Join(apps, ", ") }

// FindLinkedApps looks at the jobs of [LiveGroup] in list. Each result has at least two apps.
func FindLinkedApps(list []jobs.Job) (found []LinkedApps) {
	appOf := map[string]string{}
	for _, job := range list {
		if job.Group == LiveGroup {
			appOf[job.Name] = job.App
		}
	}
	neighbors := map[string][]string{}
	for _, parent := range list {
		for _, child := range parent.Children {
			if app, isLive := appOf[child]; isLive && parent.Group == LiveGroup && app != parent.App {
				neighbors[app] = append(neighbors[app], parent.App)
				neighbors[parent.App] = append(neighbors[parent.App], app)
			}
		}
	}
	seen := map[string]bool{}
	for _, first := range slices.Sorted(maps.Keys(neighbors)) {
		var apps LinkedApps
		for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
			if app := queue[0]; !seen[app] {
				seen[app] = true
				apps = append(apps, app)
				queue = append(queue, neighbors[app]...)
			}
		}
		if apps != nil {
			slices.Sort(apps)
			found = append(found, apps)
		}
	}
	return found
}

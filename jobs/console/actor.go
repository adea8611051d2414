package console

import (
	"net/http"
	"slices"
)

// actor has the operations that pages and API share, on behalf of one user.
// Routes check the user's role; operations keep to the user's apps, and record
// each change in the audit trail. What is outside those apps is "not found".
type actor struct {
	*Console
	user    User
	address string
}

func (c *Console) as(user User, address string) actor { return actor{c, user, address} }

// within narrows a filter on apps, where nil means all, to the user's.
func (a actor) within(apps []string) []string {
	if a.user.SeesAll() {
		return apps
	}
	if apps == nil {
		apps = a.user.Apps
	}
	return slices.DeleteFunc(append([]string{}, apps...), func(app string) bool { return !a.user.Sees(app) })
}

// mustSeeAll guards what belongs to no one app.
func (a actor) mustSeeAll(what string) error {
	if a.user.SeesAll() {
		return nil
	}
	return refusal{http.StatusForbidden, what + " can affect every app, so this needs access to all apps"}
}

package api

import (
	"cmp"

	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/console/internal/account"
)

var channelRoutes = []route{
	{"GET /channels", account.Admin, listChannels},
	{"GET /channels/{name}", account.Admin, getChannel},
	{"PUT /channels/{name}", account.Admin, putChannel},
	{"DELETE /channels/{name}", account.Admin, deleteChannel},
	{"GET /channels/{name}/loss", account.Admin, getChannelLoss},
	{"POST /channels/{name}/test", account.Admin, testChannel},
	{"GET /apps/{name}/channels", account.Admin, getAppChannels},
	{"PUT /apps/{name}/channels", account.Admin, putAppChannels},
}

func listChannels(q *request) (any, error) {
	channels, err := q.Channels(q.Ctx)
	return listOf("channels", channels), err
}

func getChannel(q *request) (any, error)     { return q.Channel(q.Ctx, q.Name()) }
func getChannelLoss(q *request) (any, error) { return q.LossWithoutChannel(q.Ctx, q.Name()) }
func deleteChannel(q *request) (any, error)  { return nil, q.DeleteChannel(q.Ctx, q.Name()) }
func testChannel(q *request) (any, error)    { return nil, q.TestChannel(q.Ctx, q.Name()) }

func putChannel(q *request) (any, error) {
	var body alert.ChannelInfo // so that what GET gave can be put back
	if err := cmp.Or(q.readJSON(&body), q.nameFromPath(&body.Name)); err != nil {
		return nil, err
	}
	return nil, q.PutChannel(q.Ctx, body.Channel)
}

// appChannels is where an app's alerts go.
type appChannels struct {
	Channels []string `json:"channels"`
	Warning  string   `json:"warning,omitempty"` // why one of them leads nowhere; a PUT ignores it
}

func getAppChannels(q *request) (any, error) {
	byApp, err := q.AppChannels(q.Ctx)
	if err != nil {
		return nil, err
	}
	problems, err := q.AppChannelProblems(q.Ctx, byApp)
	return appChannels{append([]string{}, byApp[q.Name()]...), problems[q.Name()]}, err
}

func putAppChannels(q *request) (any, error) {
	var body appChannels
	if err := q.readJSON(&body); err != nil {
		return nil, err
	}
	return nil, q.SetAppChannels(q.Ctx, q.Name(), body.Channels)
}

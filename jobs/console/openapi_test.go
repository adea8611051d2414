package console_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/alert"
	"github.com/punctual/punctual/jobs/center"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/console/internal/api"
	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/internal/alerttest"
)

func loadOpenAPI(t *testing.T) *openapi3.T {
	spec, err := openapi3.NewLoader().LoadFromFile("internal/api/openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	return spec
}

func TestOpenAPIListsTheRoutesThatThereAre(t *testing.T) {
	t.Parallel()
	var described, served []console.Route
	for path, item := range loadOpenAPI(t).Paths.Map() {
		for method, operation := range item.Operations() {
			route := console.Route{Method: method, Path: "/api/v1" + path, Params: []string{}, Role: console.Role(fmt.Sprint(operation.Extensions["x-role"]))}
			for _, parameter := range operation.Parameters {
				route.Params = append(route.Params, parameter.Value.Name)
			}
			described = append(described, route)
		}
	}
	for _, route := range newRig(t).console.Routes() {
		if strings.HasPrefix(route.Path, "/api/") {
			served = append(served, route)
		}
	}
	assert.ElementsMatch(t, served, described)
}

func TestOpenAPIListsTheFieldsThatThereAre(t *testing.T) {
	t.Parallel()
	schemas := loadOpenAPI(t).Components.Schemas
	type userWithPassword struct {
		console.User
		Password string `json:"password"`
	}
	for name, value := range map[string]any{
		"Job": jobs.JobInfo{}, "Trigger": jobs.Trigger{}, "Change": api.Change{}, "Preview": jobs.Preview{}, "Calendar": jobs.Calendar{},
		"Run": api.QueuedRun{}, "Attempt": jobs.Attempt{}, "Counts": jobs.Counts{}, "Bucket": jobs.Bucket{}, "Node": jobs.Node{},
		"FieldError": jobs.FieldError{}, "App": center.App{}, "Worker": center.Worker{}, "Log": center.LogPage{},
		"Channel": alert.ChannelInfo{}, "Delivery": alert.Delivery{},
		"User": userWithPassword{}, "AuditEntry": ops.AuditEntry{}, "Request": jobs.Request{}, "Backfill": api.Backfill{},
		"Waiting": jobs.Waiting{}, "TenantLoad": jobs.TenantLoad{},
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" && tag != "-" {
				fields = append(fields, tag)
			}
		}
		assert.ElementsMatch(t, fields, slices.Collect(maps.Keys(schemas[name].Value.Properties)), name)
	}
	assert.Equal(t, fmt.Sprint(append(jobs.States(), jobs.Interrupted)), fmt.Sprint(schemas["State"].Value.Enum))
	assert.Equal(t, fmt.Sprint(jobs.Routings()), fmt.Sprint(schemas["Job"].Value.Properties["routing"].Value.Enum))
}

func TestEveryCallGoesAsOpenAPISays(t *testing.T) {
	t.Parallel()
	r, spec := newRig(t), loadOpenAPI(t)
	r.startWorker("billing")
	spec.Servers[0].URL = r.url + spec.Servers[0].URL
	router, err := legacy.NewRouter(spec)
	require.NoError(t, err)
	untried := map[string]bool{}
	for _, item := range spec.Paths.Map() {
		for _, operation := range item.Operations() {
			untried[operation.OperationID] = true
		}
	}

	call := func(status int, line, body string) reply {
		t.Helper()
		method, path, _ := strings.Cut(line, " ")
		reply := r.api.send(method, "/api/v1"+path, body).is(status)
		route, params, err := router.FindRoute(reply.request)
		require.NoError(t, err, line)
		reply.request.Body = io.NopCloser(strings.NewReader(body))
		options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
		input := &openapi3filter.RequestValidationInput{Request: reply.request, Route: route, PathParams: params, Options: options}
		if status < http.StatusBadRequest {
			assert.NoError(t, openapi3filter.ValidateRequest(t.Context(), input), line)
			assert.NotNil(t, route.Operation.Responses.Status(status), line)
			delete(untried, route.Operation.OperationID)
		}
		assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: status, Header: reply.header, Body: io.NopCloser(strings.NewReader(reply.body)),
		}), line)
		return reply
	}
	const ok, done = http.StatusOK, http.StatusNoContent
	lists := func() {
		for _, path := range []string{"jobs", "runs", "groups", "calendars", "counts", "stats", "upcoming", "nodes", "apps", "channels", "users", "audit"} {
			call(ok, "GET /"+path, "")
		}
	}
	lists()

	call(done, "PUT /calendars/holidays", `{"dates":["12-25"],"weekdays":["sunday"],"monthDays":[31],"hours":["22:00-23:00"]}`)
	call(ok, "POST /preview?count=2", `{"cron":"0 2 * * *","zone":"Asia/Shanghai","calendar":"holidays"}`).has("02:00:00+08:00")
	call(ok, "PUT /jobs/nightly?createOnly=true", `{"app":"billing","group":"money","handler":"echo","params":"eu","timeout":"1m","attempts":2,
		"rate":"100/s","tenantRate":"500/15m","tenantConcurrency":2,"maxBackoff":"1h",
		"overlap":"skip","missed":"skip","block":"cover","triggers":[{"cron":"0 0 2 1 1 ?","dialect":"quartz"},{"every":"999h"}]}`).has(`"created"`)
	call(ok, "POST /jobs", `{"jobs":[{"name":"slow","app":"billing","handler":"step"}]}`).has(`"created"`)
	call(done, "POST /jobs/nightly/pause", "")
	call(done, "POST /groups/money/pause", "")
	call(ok, "GET /jobs/nightly", "").has(`"paused":true`, `"groupPaused":true`)
	call(done, "POST /jobs/nightly/resume", "")
	call(done, "POST /groups/money/resume", "")
	call(ok, "GET /jobs?search=NIGHT&group=money&app=billing&paused=false&limit=1", "").has(`"nightly"`, `"next"`)

	run := decoded[jobs.Run](call(ok, "POST /jobs/nightly/run", `{"params":"us"}`))
	r.await(run.ID, jobs.Succeeded)
	at := fmt.Sprint(" /runs/", run.ID)
	call(ok, "GET"+at, "").has(`"did us"`)
	call(ok, "GET"+at+"/attempts", "").has(`"worker"`)
	call(ok, "GET"+at+"/log?from=1", "").has("given")
	call(http.StatusConflict, "POST"+at+"/cancel", "")
	assert.Equal(t, "us", decoded[jobs.Run](call(ok, "POST"+at+"/rerun", "")).Params)
	call(ok, "GET"+at+"/flow", "").has(`"did us"`)
	call(done, "POST /jobs/nightly/requests", `{"requests":[{"key":"user-1","params":"x","tenant":"acme","keepFirst":true,"at":"2100-01-01T00:00:00Z"}]}`)
	call(ok, "GET /jobs/nightly/requests?key=user&tenant=acme", "").has(`"user-1"`)
	call(ok, "GET /jobs/nightly/waiting", "").has(`"tenant":"acme","requests":1`)
	call(ok, "GET /runs?job=nightly&endedFrom=2020-01-01T00:00:00Z&endedTo=2100-01-01T00:00:00Z", "").has(`"rerunAs"`)
	assert.NotContains(t, call(ok, "GET /runs?notRerun=true", "").body, `"rerunAs"`)
	call(ok, "GET /runs?tenant=acme", "").has(`"runs":[]`)
	call(ok, "POST /jobs/nightly/withdraw", `{"keys":["user-1","absent"]}`).has(`"withdrawn":1`)
	call(ok, "POST /jobs/nightly/backfill?dryRun=true", `{"from":"2020-01-01T00:00:00Z","to":"2020-01-02T00:00:00Z"}`).has(`"2020-01-01T02:00:00Z"`)
	slow := r.runUntil("slow", jobs.Running)
	call(done, fmt.Sprintf("POST /runs/%d/cancel", slow.ID), "")
	r.await(slow.ID, jobs.Canceled)
	call(ok, "POST /batch/rerun?job=slow&state=canceled", "").has(`"count":1`)
	call(ok, "POST /batch/cancel?job=slow", "").has(`"count":1`)

	call(done, "PUT /apps/search", `{"addresses":[]}`)
	call(ok, "POST /apps/search/token", "")
	call(done, "PUT /channels/ops", `{"kind":"slack","events":["run.stuck"],"url":"`+alerttest.NewChat(t, "slack").URL+`"}`)
	call(done, "POST /channels/ops/test", "")
	call(ok, "GET /channels/ops", "").has("This is a test")
	call(done, "PUT /apps/search/channels", `{"channels":["ops"]}`)
	call(ok, "GET /apps/search/channels", "").has(`["ops"]`)
	call(ok, "GET /channels/ops/loss", "").has(`"apps":["search"]`)
	call(done, "DELETE /channels/ops", "")
	call(ok, "PUT /users/olga", `{"role":"operator","apps":["billing"],"password":"`+password+`"}`)
	for _, change := range []string{"pause", "resume"} {
		call(done, "POST /batch/"+change, `{"names":["slow","nightly"]}`)
	}
	lists()
	call(http.StatusNotFound, "POST /batch/delete", `{"names":["slow","absent"]}`)
	call(ok, "POST /batch/delete?search=slow&dryRun=true", "").has(`["slow"]`)
	call(ok, "GET /jobs/slow/changes", "").has("paused job")
	call(done, "POST /batch/delete", `{"names":["slow"]}`)
	call(http.StatusBadRequest, "PUT /jobs/bad", `{"handler":"h","triggers":[{"cron":"61 * * * *"}]}`)
	for _, path := range []string{"users/olga", "apps/search", "jobs/nightly", "calendars/holidays"} {
		call(done, "DELETE /"+path, "")
	}
	call(http.StatusNotFound, "GET /jobs/nightly", "")
	call(ok, "GET /openapi.yaml", "")
	assert.Empty(t, untried)

	var actions []string
	for _, entry := range decoded[struct{ Entries []ops.AuditEntry }](r.api.get("/api/v1/audit")).Entries {
		actions = append(actions, entry.Action)
	}
	slices.Reverse(actions)
	assert.Equal(t, []string{
		"saved calendar", "created job", "created job", "paused job", "paused group", "resumed job", "resumed group", "ran job", "reran run",
		"enqueued requests", "withdrew requests",
		"canceled run", "reran runs", "canceled runs", "saved app", "rotated token",
		"saved channel", "tested channel", "set app's channels", "deleted channel", "created user", "paused jobs", "resumed jobs", "deleted job",
		"deleted user", "deleted app", "deleted job", "deleted calendar",
	}, actions, "every change is on record, and nothing else")
}

package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
	"github.com/punctual/punctual/jobs/internal/alerttest"
)

// addFailingChannel adds a webhook whose server repeats the wrong token in its refusal.
func (r *rig) addFailingChannel(name string) {
	path := "/api/v1/channels/" + url.PathEscape(name)
	body := map[string]string{"kind": "webhook", "url": alerttest.NewChat(r.t, "webhook").URL + "-revoked", "secret": alerttest.SigningKey}
	r.api.send(http.MethodPut, path, body).is(http.StatusNoContent)
	r.api.send(http.MethodPost, path+"/test", "").is(http.StatusBadGateway).has("Cannot POST [hidden]")
}

func (b *browser) choose(name, value string) {
	evaluate[chromedp.Void](b, fmt.Sprintf(`{ document.querySelector(%q).value = %q }`, input(name), value))
}

func TestBrowserSetsUpAChannelAndSeesItFailAndMend(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	chat := alerttest.NewChat(t, "dingtalk")
	b.follow("Alerts")
	b.sees(".empty", "Nobody hears")
	b.follow("New channel")
	b.choose("kind", "dingtalk")
	assert.False(t, evaluate[bool](b, `document.querySelector("#server").checkVisibility()`))
	b.fill("name", "on-call", "url", " "+chat.URL, "secret", "the-wrong-key")
	b.follow("Create channel")
	b.do(click("Save and send a test"))
	b.sees("body", "did not arrive", "sign not match")

	b.put(jobs.Job{Name: "export", App: "billing", Handler: "fail", Owner: "Ann"})
	b.runUntil("export", jobs.Failed)
	b.follow("Overview")
	b.sees("main", "Alerts are not reaching on-call")
	b.open("/channels/on-call")
	b.sees("#why", "sign not match")
	b.screenshot("channel-failing")
	assert.NotRegexp(t, alerttest.Token+"|the-wrong-key", evaluate[string](b, "document.documentElement.outerHTML + JSON.stringify([sessionStorage, localStorage])"))
	b.fill("secret", chat.Key)
	b.follow("Save changes")
	b.sees("#live", "Working", "Job export failed")
	require.Len(t, chat.Messages(), 1)
	assert.Contains(t, chat.Messages()[0], "[owner: Ann]")

	b.open("/apps/billing")
	b.fill("channels", "on-cal")
	b.load(http.StatusBadRequest, click("Save changes"))
	b.sees("#channels-note", `no channel "on-cal"`)
	b.fill("channels", "on-call")
	b.follow("Save changes")
	b.follow("Alerts")
	b.sees("#app-billing", "on-call")
	b.screenshot("channels")
}

func TestBrowserTestsTheURLThatWasTypedAndAsksIfAnotherWasSaved(t *testing.T) {
	onBothStores(t, console.Admin, func(t *testing.T, b *browser) {
		old, mine, theirs := alerttest.NewChat(t, "slack"), alerttest.NewChat(t, "slack"), alerttest.NewChat(t, "slack")
		b.api.send(http.MethodPut, "/api/v1/channels/a;b", map[string]string{"kind": "slack", "url": old.URL}).is(http.StatusNoContent)
		b.open("/channels/a;b")
		b.fill("url", mine.URL)
		b.api.send(http.MethodPut, "/api/v1/channels/a;b", map[string]string{"kind": "slack", "url": theirs.URL}).is(http.StatusNoContent)
		b.load(http.StatusConflict, click("Save and send a test"))
		assert.NotContains(t, evaluate[string](b, "document.documentElement.outerHTML + JSON.stringify(sessionStorage)"), alerttest.Token)
		b.screenshot("conflict-channel")
		b.keep("Service", "mine")
		b.follow("Save and send a test")
		b.sees("#toasts", "It took the test message.")
		assert.Equal(t, []int{0, 1, 0}, []int{len(old.Messages()), len(mine.Messages()), len(theirs.Messages())})

		b.open("/new-job")
		b.fill("name", "report", "handler", "local", "triggers[0].when", "0 0 1 1 *", "channels", "a;b, ann@example.com; bob@example.com")
		b.follow("Create job")
		assert.Equal(t, []string{"a;b", "ann@example.com", "bob@example.com"}, b.job("report").Channels)
	})
}

func TestBrowserCreatesAMailChannelAfterARefusedWebhook(t *testing.T) {
	b := signedInBrowser(t, console.Admin)
	b.open("/new-channel")
	b.fill("name", "mail", "url", "no address")
	b.load(http.StatusBadRequest, click("Create channel"))
	b.load(http.StatusOK, chromedp.Reload())
	b.seesDraft()
	b.choose("kind", "email")
	b.fill("server", "smtp://127.0.0.1:1", "from", "punctual@example.com", "to", "ann@example.com")
	b.follow("Create channel")
	b.sees("#toasts", "Created mail.")
}

func TestAMailChannelKeepsItsPasswordOnlyForItsServer(t *testing.T) {
	t.Parallel()
	r, server := newRig(t), alerttest.NewMailServer(t, alerttest.StartTLS)
	c := r.signIn("root", console.Admin)
	form := func(server, password string) []string {
		return []string{
			"name", "mail", "kind", "email", "events", "run.failed", "server", server, "username", "u", "password", password,
			"from", "punctual@example.com", "to", "ann@example.com; bob@example.com", "url", "left over from another service",
		}
	}
	c.post("/new-channel", form(server.URL, alerttest.Password)...).is(http.StatusSeeOther)
	c.post("/new-channel", form(server.URL, alerttest.Password)...).is(http.StatusBadRequest).has("already a channel")
	c.post("/channels/mail", form(server.URL, "")...).is(http.StatusSeeOther)
	c.post("/channels/mail", form("smtp://elsewhere.invalid", "")...).is(http.StatusBadRequest).has(`class="problem" id="password-note"`)
	c.post("/channels/mail/test").is(http.StatusSeeOther)
	assert.Equal(t, []string{"ann@example.com"}, server.Next(t).To)
	assert.Equal(t, []string{"bob@example.com"}, server.Next(t).To)
}

func TestNoRouteShowsAChannelsSecrets(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addFailingChannel("ops")
	r.api.send(http.MethodPut, "/api/v1/channels/ops", r.api.get("/api/v1/channels/ops").body).is(http.StatusNoContent)
	r.api.get("/api/v1/channels/ops").has(`"hasSecret":true`)
	c := r.signIn("root", console.Admin)
	refused := c.post("/new-channel", "kind", "feishu", "events", "run.failed", "url", "https://chat.invalid/"+alerttest.Token, "secret", alerttest.SigningKey)
	shown := refused.is(http.StatusBadRequest).body
	for _, route := range r.console.Routes() {
		if route.Method == http.MethodGet {
			shown += c.get(fill(route, "ops", 1)).body
		}
	}
	assert.False(t, strings.Contains(shown, alerttest.Token) || strings.Contains(shown, alerttest.SigningKey))
}

func TestAJobThatNamesNoRealChannelIsWarnedOf(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.api.send(http.MethodPut, "/api/v1/jobs/a", `{"handler":"local","channels":["typo"]}`).is(http.StatusOK).has(`there is no channel \"typo\"`)
	r.signIn("vera", console.Viewer).get("/jobs/a").has("there is no channel")
}

func TestATestSaysWhoGotItAndWhoDidNot(t *testing.T) {
	t.Parallel()
	r, server := newRig(t), alerttest.NewMailServer(t, alerttest.Plain)
	channel := map[string]any{"kind": "email", "url": server.URL, "from": "punctual@example.com", "to": []string{"ann@example.com", "gone@example.com"}}
	r.api.send(http.MethodPut, "/api/v1/channels/mail", channel).is(http.StatusNoContent)
	r.api.send(http.MethodPost, "/api/v1/channels/mail/test", "").is(http.StatusBadGateway).has("reached ann@example.com", "did not reach gone@example.com", "550")

	page := r.signIn("root", console.Admin).get("/channels").has("Reaches only some", "Not reaching gone@example.com")
	assert.NotContains(t, page.body, ">failing<")
}

func TestDeletingAChannelSaysWhoLosesAlerts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	c := r.signIn("root", console.Admin)
	r.addFailingChannel("team")
	r.addFailingChannel("other")
	r.api.send(http.MethodPut, "/api/v1/jobs/export", `{"app":"billing","handler":"h"}`).is(http.StatusOK)
	r.api.send(http.MethodPut, "/api/v1/apps/billing/channels", `{"channels":["team"]}`).is(http.StatusNoContent)
	c.get("/channels/other/delete").has("No app or job depends")
	c.get("/channels/team/delete").has("These will lose alerts", "Apps: billing", "Jobs: export")
	assert.NotContains(t, c.get("/channels").body, "leads nowhere")

	c.post("/channels/team/delete").is(http.StatusSeeOther)
	c.get("/channels").has("leads nowhere", "No default channel hears in its place")
	r.api.get("/api/v1/apps/billing/channels").has(`"warning":"there is no channel \"team\""`)
}

package console_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdpnetwork "github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is a real Chromium on a rig. Whatever a page writes to the browser's
// console fails the test: that covers exceptions, the security policy and missing files.
type browser struct {
	*rig
	ctx context.Context

	mu       sync.Mutex
	messages []string
}

const browserZone = "Asia/Tokyo"

// stopChromium ends the program that all tests share, if one has started it.
var stopChromium = func() {}

var chromium = sync.OnceValues(func() (context.Context, error) {
	program, err := "", exec.ErrNotFound
	// The headless shell comes first: it is Chromium without windows, and needs half the CPU.
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if err != nil {
			program, err = exec.LookPath(name)
		}
	}
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(patience),
		chromedp.IgnoreCertErrors)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopProgram := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	stopChromium = func() { closeBrowser(); stopProgram() }
	return ctx, chromedp.Do(ctx)
})

// lacks skips a test for want of a program, or fails it in CI.
func lacks(t *testing.T, program string) {
	require.NotEqual(t, "true", os.Getenv("CI"), program+" is not installed")
	t.Skip(program + " is not installed")
}

// newBrowser opens a window with cookies and storage of its own.
func newBrowser(r *rig) *browser {
	t := r.t
	ctx, err := chromium()
	if errors.Is(err, exec.ErrNotFound) {
		lacks(t, "chromium")
	}
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	b := &browser{rig: r, ctx: ctx}
	require.NoError(t, chromedp.Do(ctx))
	_, err = chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: browserZone})
	require.NoError(t, err)

	messages, listening := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(listening)
		for message, err := range messages {
			if err != nil {
				return
			}
			b.hear(message)
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-listening
		assert.Empty(t, b.messages, "the browser's console")
	})
	return b
}

// refusal finds what Chromium logs for an answer that tests bring about on purpose.
var refusal = regexp.MustCompile(`status of (4\d\d|502)|ERR_EMPTY_RESPONSE|ERR_CONNECTION`)

func (b *browser) hear(message chromedp.ConsoleMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFile := strings.Contains(message.URL, "/static/")
	if isFile || !refusal.MatchString(message.Text) {
		b.messages = append(b.messages, message.URL+": "+message.Text)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// watchForm notes the status of the next form that the page sends, once the page has dealt with it.
const watchForm = `{
	window.watched = true;
	window.outcome = null;
	const real = (window.realAsk ??= window.ask);
	let status;
	window.ask = async (...args) => {
		const answer = await real(...args);
		if (args[0] === "action") status = answer.status;
		return answer;
	};
	new MutationObserver((_, observer) => {
		if (document.body.hasAttribute("aria-busy")) return;
		window.outcome = status;
		observer.disconnect();
	}).observe(document.body, { attributeFilter: ["aria-busy"] });
}`

const outcome = `window.watched ? window.outcome
	: document.readyState === "complete" ? performance.getEntriesByType("navigation")[0].responseStatus : null`

// load does what sends a form or leads to a new page, and waits for the answer,
// which must have the given status: 0 if there is none.
func (b *browser) load(status int, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	evaluate[chromedp.Void](b, watchForm)
	b.do(steps...)
	b.until("(" + outcome + ") !== null")
	require.Equal(b.t, status, evaluate[int](b, outcome), evaluate[string](b, "document.body.innerText"))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script))
	require.NoError(b.t, err, script)
	return value
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.load(http.StatusOK, chromedp.Navigate(b.url+path))
}

// click presses the visible link or button with this text. It finds and
// presses in one step, since a page that refreshes itself replaces its elements.
func click(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`window.confirm = (question) => (window.asked = question, true);
		[...document.querySelectorAll("a, button:not(.unseen)")].find((e) => e.checkVisibility() && e.innerText.trim().replace(/\s+/g, " ") === %q).click()`, text))
}

// follow clicks what leads to a new page.
func (b *browser) follow(text string) {
	b.t.Helper()
	b.load(http.StatusOK, click(text))
}

func input(name string) chromedp.CSS { return chromedp.CSS(fmt.Sprintf("[name=%q]", name)) }

// fill types over the inputs of the given names.
func (b *browser) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		// Text goes in at once, as if pasted, which is much quicker than key by key.
		pasted := evaluate[bool](b, fmt.Sprintf(`{
			const e = document.querySelector(%q);
			e.focus();
			e.select?.();
			!e.matches("select") && document.execCommand("insertText", false, %q);
		}`, input(pairs[i]), strings.ReplaceAll(pairs[i+1], "\r", "\n")))
		if !pasted {
			b.do(chromedp.KeyEvent(pairs[i+1]))
		}
	}
}

func (b *browser) value(name string) string {
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q).value", input(name)))
}

// until waits for a script to be true, over any change of page.
func (b *browser) until(script string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for ; ; time.Sleep(20 * time.Millisecond) {
		isTrue, err := chromedp.Run(ctx, chromedp.Evaluate[bool](script))
		if isTrue {
			return
		}
		if ctx.Err() != nil {
			require.FailNow(b.t, "never true: "+script, "%v\n%s", err, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// tick clicks checkboxes or radio buttons.
func (b *browser) tick(selectors ...string) {
	b.t.Helper()
	for _, selector := range selectors {
		evaluate[chromedp.Void](b, fmt.Sprintf("document.querySelector(%q).click()", selector))
	}
}

// loseAnswer presses a button whose form arrives, and whose answer does not.
func (b *browser) loseAnswer(text string) {
	b.t.Helper()
	b.network.losesAnswer.Store(true)
	b.load(0, click(text))
	b.network.losesAnswer.Store(false)
}

// seesDraft waits until the page has its draft back.
func (b *browser) seesDraft() {
	b.t.Helper()
	b.sees(".restored", "This is what you typed here")
}

// refresh spares a test the wait for the page's own next refresh.
func (b *browser) refresh() { evaluate[chromedp.Void](b, "void refresh()") }

// middleOf scrolls to an element, and returns where its middle is in the window.
func (b *browser) middleOf(selector string) [2]float64 {
	b.t.Helper()
	return evaluate[[2]float64](b, fmt.Sprintf(`{
		const e = document.querySelector(%q);
		e.scrollIntoView({ block: "center" });
		const box = e.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector))
}

// doubleClick clicks twice with the mouse, at one place and with a pause between.
func (b *browser) doubleClick(selector string, pause time.Duration) {
	b.t.Helper()
	at := b.middleOf(selector)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	time.Sleep(pause)
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

// sees waits for texts to show within an element.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q) ?? false", selector, text))
	}
}

// signInAs uses the keyboard alone.
func (b *browser) signInAs(name string) {
	b.t.Helper()
	b.sees("main", "Sign in")
	b.load(http.StatusOK, chromedp.KeyEvent(name+"\t"+password+"\r"))
}

// takeSession gives the browser a client's login, which spares it the login page.
func (b *browser) takeSession(c *client) {
	address, err := url.Parse(b.url + "/")
	require.NoError(b.t, err)
	for _, cookie := range append(c.Jar.Cookies(address), &http.Cookie{Name: "punctual_zone", Value: browserZone}) {
		_, err := chromedp.Call(b.ctx, cdpnetwork.SetCookie, cdpnetwork.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: b.url, Path: prefix})
		require.NoError(b.t, err)
	}
}

// screenshot saves the page in the folder that PUNCTUAL_SCREENSHOTS names, if any.
func (b *browser) screenshot(name string) {
	if dir := os.Getenv("PUNCTUAL_SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o644))
	}
}

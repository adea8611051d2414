package pages

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/punctual/punctual/jobs/console/internal/ops"
	"github.com/punctual/punctual/jobs/console/internal/web"
)

var staticRoutes = []route{
	{"GET /static/{file...}", web.Anyone, serveStatic},
}

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

// pages holds each file of templates/ together with the layout and the parts.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"plural":   plural,
		"comma":    func(n int) string { return humanize.Comma(int64(n)) },
		"span":     span,
		"sentence": sentence,
		"excerpt":  excerpt,
		"appsOf":   ops.AppsOf,
		"join":     strings.Join,
		"inc":      func(n int) int { return n + 1 },
	}).ParseFS(templateFiles, "templates/shared/*.html"))

	files, _ := fs.Glob(templateFiles, "templates/*.html")
	byName := map[string]*template.Template{}
	for _, file := range files {
		byName[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, file))
	}
	return byName
})

// staticVersion changes with any static file, so that browsers may keep them for good.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(staticFiles, "static", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := staticFiles.ReadFile(name)
		sum.Write(content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func serveStatic(q *request) error {
	name := "static/" + q.R.PathValue("file")
	content, err := staticFiles.ReadFile(name)
	if err != nil {
		return ops.Refuse(http.StatusNotFound, "there is no such file")
	}
	if q.R.Form.Get("v") == staticVersion() {
		q.W.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(q.W, q.R, name, time.Time{}, bytes.NewReader(content))
	return nil
}

// show sends a whole page.
func (q *request) show(page string, data any) error {
	return q.render(http.StatusOK, page, "layout", data)
}

func (q *request) render(status int, page, part string, data any) error {
	frame := q.frame()
	if part == "layout" && !q.isRefresh() {
		frame.Notice = q.takeNotice()
	}
	var html bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&html, part, view{frame, data}); err != nil {
		return err
	}
	q.W.Header().Set("Content-Type", "text/html; charset=utf-8")
	q.W.WriteHeader(status)
	_, _ = html.WriteTo(q.W)
	return nil
}

// showAgain sends a form back as it was typed, with err beside the fields at fault.
func (q *request) showAgain(page string, data any, f *form, err error) error {
	failed := q.Explain(err)
	if len(failed.Fields) == 0 {
		f.Problem = cmp.Or(f.Problem, failed.Message)
	}
	for _, refused := range failed.Fields {
		f.Refuse(f.inputFor(refused.Field), refused.Problem)
	}
	return q.render(failed.Status, page, "layout", data)
}

func (q *request) failPage(f ops.Failure) {
	if f.Status == http.StatusUnauthorized && q.OwnsLogin() {
		login := q.url("login")
		switch {
		case q.isRefresh() && q.R.Method == http.MethodGet:
			q.W.Header().Set("HX-Refresh", "true")
			return
		case q.isRefresh(): // from a form, which a reload would empty
			q.W.WriteHeader(f.Status)
			return
		}
		if here := q.R.URL.RequestURI(); q.R.Method == http.MethodGet && here != q.url() {
			login += "?" + url.Values{"next": {here}}.Encode()
		}
		http.Redirect(q.W, q.R, login, http.StatusSeeOther)
		return
	}
	data := struct{ Title, Message string }{http.StatusText(f.Status), f.Message}
	if q.render(f.Status, "error", "layout", data) != nil {
		http.Error(q.W, f.Message, f.Status)
	}
}

// isRefresh reports whether a page is asking, to update a part of itself.
func (q *request) isRefresh() bool { return q.R.Header.Get("HX-Request") != "" }

// url is the path of a page, with each segment escaped.
func (q *request) url(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return q.Prefix + "/" + strings.Join(escaped, "/")
}

// unclean finds what would lead a browser out of a path: // or a step up.
var unclean = regexp.MustCompile(`(?i)//|/(\.|%2e){1,2}(/|$)`)

// ownPage returns the path and query of an address if they are of this
// console, and else the overview's.
func (q *request) ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, q.url()) || unclean.MatchString(u.EscapedPath()) {
		return q.url()
	}
	return u.RequestURI()
}

// back is the page that a form was sent from.
func (q *request) back() string { return q.ownPage(q.R.Referer()) }

// finish ends a change: unless it failed with err, the browser goes on to a
// page, which shows the notice.
func (q *request) finish(err error, page, notice string) error {
	if err != nil {
		return err
	}
	if notice != "" {
		q.SetCookie(noticeCookie, url.QueryEscape(notice), time.Minute)
	}
	http.Redirect(q.W, q.R, page, http.StatusSeeOther)
	return nil
}

const noticeCookie = "punctual_notice"

func (q *request) takeNotice() string {
	notice, _ := url.QueryUnescape(q.Cookie(noticeCookie))
	if notice != "" {
		q.SetCookie(noticeCookie, "", web.RemoveCookie)
	}
	return notice
}

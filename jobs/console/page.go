package console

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
)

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
		"appsOf":   appsOf,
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
	name := "static/" + q.r.PathValue("file")
	content, err := staticFiles.ReadFile(name)
	if err != nil {
		return refusal{http.StatusNotFound, "there is no such file"}
	}
	if q.r.Form.Get("v") == staticVersion() {
		q.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(q.w, q.r, name, time.Time{}, bytes.NewReader(content))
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
	q.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	q.w.WriteHeader(status)
	_, _ = html.WriteTo(q.w)
	return nil
}

// showAgain sends a form back as it was typed, with err beside the fields at fault.
func (q *request) showAgain(page string, data any, f *form, err error) error {
	failed := explain(err)
	switch {
	case failed.status == http.StatusInternalServerError:
		q.logFailure(err)
		fallthrough
	case len(failed.Fields) == 0:
		f.Problem = cmp.Or(f.Problem, failed.Message)
	}
	for _, refused := range failed.Fields {
		f.refuse(f.inputFor(refused.Field), refused.Problem)
	}
	return q.render(failed.status, page, "layout", data)
}

func (q *request) failPage(f failure) {
	if f.status == http.StatusUnauthorized && q.authenticate == nil {
		login := q.url("login")
		switch {
		case q.isRefresh() && q.r.Method == http.MethodGet:
			q.w.Header().Set("HX-Refresh", "true")
			return
		case q.isRefresh(): // from a form, which a reload would empty
			q.w.WriteHeader(f.status)
			return
		}
		if here := q.r.URL.RequestURI(); q.r.Method == http.MethodGet && here != q.url() {
			login += "?" + url.Values{"next": {here}}.Encode()
		}
		http.Redirect(q.w, q.r, login, http.StatusSeeOther)
		return
	}
	data := struct{ Title, Message string }{http.StatusText(f.status), f.Message}
	if q.render(f.status, "error", "layout", data) != nil {
		http.Error(q.w, f.Message, f.status)
	}
}

// isRefresh reports whether a page is asking, to update a part of itself.
func (q *request) isRefresh() bool { return q.r.Header.Get("HX-Request") != "" }

// url is the path of a page, with each segment escaped.
func (c *Console) url(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return c.prefix + "/" + strings.Join(escaped, "/")
}

// unclean finds what would lead a browser out of a path: // or a step up.
var unclean = regexp.MustCompile(`(?i)//|/(\.|%2e){1,2}(/|$)`)

// ownPage returns the path and query of an address if they are of this
// console, and else the overview's.
func (c *Console) ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, c.url()) || unclean.MatchString(u.EscapedPath()) {
		return c.url()
	}
	return u.RequestURI()
}

// back is the page that a form was sent from.
func (q *request) back() string { return q.ownPage(q.r.Referer()) }

// finish ends a change: unless it failed with err, the browser goes on to a
// page, which shows the notice.
func (q *request) finish(err error, page, notice string) error {
	if err != nil {
		return err
	}
	if notice != "" {
		q.setCookie(noticeCookie, url.QueryEscape(notice), time.Minute)
	}
	http.Redirect(q.w, q.r, page, http.StatusSeeOther)
	return nil
}

func (q *request) takeNotice() string {
	notice, _ := url.QueryUnescape(q.cookie(noticeCookie))
	if notice != "" {
		q.setCookie(noticeCookie, "", removeCookie)
	}
	return notice
}

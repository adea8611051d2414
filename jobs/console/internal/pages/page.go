package pages

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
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
		"random":   rand.Text,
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

// staticVersion is a hash of all static files. It is part of their addresses, so a browser
// may cache them for good and still gets the new ones after an upgrade.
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

// toFirstPage answers for a later page of a list whose rows are all gone, as after they were deleted.
func (q *request) toFirstPage() error {
	http.Redirect(q.W, q.R, q.frame().HereWith("after", ""), http.StatusSeeOther)
	return nil
}

func (q *request) render(status int, page, part string, data any) error {
	frame := q.frame()
	if part == "layout" && !q.isRefresh() && !q.isDraft() {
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

// scriptHeader marks the requests of the console's own scripts: see static/ask.js.
const scriptHeader = "Punctual-Script"

func (q *request) byScript() bool { return q.R.Header.Get(scriptHeader) != "" }

// isRefresh reports whether a page is asking, to update a part of itself.
func (q *request) isRefresh() bool { return q.R.Header.Get(scriptHeader) == "refresh" }

// isDraft reports whether a page is asking to be drawn again with what was typed into it: see orDraft.
func (q *request) isDraft() bool { return q.R.Header.Get(scriptHeader) == "draft" }

// url is the path of a page, with each segment escaped.
func (q *request) url(segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return q.Prefix + "/" + strings.Join(escaped, "/")
}

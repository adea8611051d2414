package send

import (
	"cmp"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// signature finds a URL's signature, which stays good for an hour.
var signature = regexp.MustCompile(`\bsign=[^&\s"]+`)

// redact takes a target's secrets out of text. Servers and proxies like to
// repeat the URL in their error pages, whole or in part, and a webhook's URL is
// all that it takes to post to it.
func (t Target) redact(text string) string {
	// Shorter parts are words such as "send" and "v2", which errors need.
	const shortestSegment, shortestValue = 8, 4

	password, _ := t.URL.User.Password()
	secrets := []string{t.Secret, password, t.URL.User.Username(), t.URL.RawQuery}
	if len(t.URL.Path) > 1 {
		secrets = append(secrets, t.URL.Path, t.URL.EscapedPath())
	}
	for segment := range strings.SplitSeq(t.URL.Path, "/") {
		if len(segment) >= shortestSegment {
			secrets = append(secrets, segment)
		}
	}
	for _, values := range t.URL.Query() {
		secrets = append(secrets, slices.DeleteFunc(values, func(value string) bool { return len(value) < shortestValue })...)
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
	// Longest first: if one secret begins with another, the replacer takes the one listed first.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })

	var pairs []string
	for _, secret := range secrets {
		for _, form := range []string{secret, url.QueryEscape(secret), html.EscapeString(secret)} {
			pairs = append(pairs, form, "[hidden]")
		}
	}
	return signature.ReplaceAllString(strings.NewReplacer(pairs...).Replace(text), "sign=[hidden]")
}

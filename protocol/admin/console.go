package admin

import (
	"cmp"
	"embed"
	"fmt"
	"net/http"
	"path"

	"weir/core/broker"
)

//go:embed console
var consoleFiles embed.FS

// consolePolicy lets the pages load and call nothing but this listener. It also has the browser refuse to parse any
// string as HTML or script, so that a slip in a page cannot run what a producer wrote.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// consoleTypes stands in for the host's table, which may be wrong about scripts.
var consoleTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func (s *server) consoleFile(_ *broker.Session, r *http.Request) (any, error) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := consoleFiles.ReadFile("console/" + name)
	if err != nil {
		return nil, statusError{fmt.Errorf("the console has no file %q", name), http.StatusNotFound}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", consoleTypes[path.Ext(name)])
		w.Header().Set("Content-Security-Policy", consolePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		_, _ = w.Write(content) // fails only if the client has gone
	}), nil
}

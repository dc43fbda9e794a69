package admin

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// refuseForeign keeps web pages out. A page on another site shows in Origin. One whose own name was made to resolve
// to the broker shows only in Host, so that must be an address or localhost, which nobody else can point anywhere.
func refuseForeign(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		_, notAddress := netip.ParseAddr(name)
		switch origin := r.Header.Get("Origin"); {
		case notAddress != nil && !strings.EqualFold(name, "localhost"):
			reply(w, http.StatusForbidden, failure{Message: fmt.Sprintf("the host %q is refused: use the broker's IP address, or localhost", name)})
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
			reply(w, http.StatusForbidden, failure{Message: fmt.Sprintf("requests from the web page at %q are refused", origin)})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

package admin

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Names are those that a request may carry, beyond the ones that are always safe.
type Names struct {
	// Hosts have no port. Origins are SCHEME://HOST, with a port if it is not the scheme's.
	Hosts, Origins []string
}

// refuseForeign keeps web pages out. A page on another site shows in Origin. One whose own name was made to resolve
// to the broker shows only in Host, so that must be an address, localhost, or a name that the operator vouches for.
func refuseForeign(allowed Names, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, own := (&url.URL{Host: r.Host}).Hostname(), "http://"+r.Host
		if r.TLS != nil {
			own = "https://" + r.Host
		}
		_, notAddress := netip.ParseAddr(name)
		switch origin := r.Header.Get("Origin"); {
		case notAddress != nil && !isOneOf(name, "localhost", allowed.Hosts):
			reply(w, http.StatusForbidden, failure{Message: fmt.Sprintf(
				"the host %q is refused: use the broker's IP address or localhost, or add the name to allowed-hosts", name)})
		case origin != "" && !isOneOf(origin, own, allowed.Origins):
			reply(w, http.StatusForbidden, failure{Message: fmt.Sprintf("requests from the web page at %q are refused, unless it is in allowed-origins", origin)})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isOneOf(name, usual string, others []string) bool {
	return strings.EqualFold(name, usual) || slices.ContainsFunc(others, func(other string) bool { return strings.EqualFold(name, other) })
}

package admin

import (
	"net/http"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/fault"
)

var errNoLogin = fault.New(kerr.SaslAuthenticationFailed, "the broker needs a login: give --user and a password, or a client certificate")

// Rights returns the chief right that each route needs, by its pattern.
func Rights() map[string]access.Right {
	rights := map[string]access.Right{}
	for _, route := range routes {
		rights[route.pattern] = route.right
	}
	return rights
}

func (s *server) serveIfAllowed(route route, session *broker.Session, r *http.Request) (any, error) {
	if s.broker.Secured() && route.right != access.Public {
		if err := s.logIn(session, r); err != nil {
			return nil, err
		}
	}
	s.admitted(r)
	if route.right.OnCluster() {
		if err := session.Authorize(route.right, ""); err != nil {
			return nil, err
		}
	}
	return route.serve(s, session, r)
}

// logIn takes a password if there is one, and otherwise a verified certificate. Nobody is anonymous over HTTP.
func (s *server) logIn(session *broker.Session, r *http.Request) error {
	if name, password, given := r.BasicAuth(); given {
		if err := s.broker.CheckPassword(r.Context(), session, name, password); err != nil {
			s.logger.Warn("a login over HTTP failed", "client", r.RemoteAddr)
			access.PauseRefusal(r.Context())
			return err
		}
		session.LogIn(name, true)
		return nil
	}
	if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
		return errNoLogin
	}
	session.LogIn(access.SubjectName(r.TLS.VerifiedChains[0][0].RawSubject), false)
	return nil
}

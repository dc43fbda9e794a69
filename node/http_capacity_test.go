package node

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestARequestGivesWayUntilItHasLoggedIn(t *testing.T) {
	capacity := newHTTPCapacity(2)
	request := func() net.Conn {
		conn, _ := net.Pipe()
		capacity.track(conn, http.StateNew)
		capacity.track(conn, http.StateActive)
		return conn
	}
	isOpen := func(conn net.Conn) bool { return conn.SetDeadline(time.Time{}) == nil }
	user := request()
	capacity.admit(httptest.NewRequestWithContext(withConnection(t.Context(), user), http.MethodGet, "/", nil))
	guesser, newcomer := request(), request()
	if !isOpen(user) || isOpen(guesser) || !isOpen(newcomer) {
		t.Errorf("open: the user %t, the guesser %t, the newcomer %t", isOpen(user), isOpen(guesser), isOpen(newcomer))
	}
}

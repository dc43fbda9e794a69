package security

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

func TestABodyThatNeverComesHoldsNoConnection(t *testing.T) {
	conn := harness.Dial(t, start(t, saslListener).Admin)
	_, err := io.WriteString(conn, "GET /readyz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n")
	harness.Must(t, err)
	if reply, err := io.ReadAll(conn); err != nil || !strings.Contains(string(reply), "200 OK") {
		t.Fatalf("got %q, %v", reply, err)
	}
}

func TestStrangersWhoFillTheTableKeepNoUserOut(t *testing.T) {
	const table = 4
	r := start(t, saslListener, "max.connections = 4")
	connect := func() *raw.Conn {
		conn := r.dial(r.secured[0])
		r.ask(conn, &kmsg.ApiVersionsRequest{})
		return conn
	}
	var users, strangers []*raw.Conn
	for range 2 {
		user := connect()
		r.ask(user, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
		r.ask(user, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00root\x00" + password)})
		r.ask(user, &kmsg.MetadataRequest{})
		users = append(users, user)
		for range 2 * table {
			strangers = append(strangers, connect())
		}
	}
	for _, user := range users {
		r.ask(user, &kmsg.MetadataRequest{})
	}
	if _, err := strangers[0].Ask(&kmsg.ApiVersionsRequest{}); err == nil {
		t.Error("the oldest stranger is still served")
	}
}

func TestFailedLoginsOverHTTPAreSlowAndKeepNoUserOut(t *testing.T) {
	r := start(t, saslListener)
	began := time.Now()
	if status, _ := r.call("root", "wrong", "GET /topics"); status != http.StatusUnauthorized || time.Since(began) < 100*time.Millisecond {
		t.Errorf("a wrong password gives %d after %v", status, time.Since(began))
	}
	const moreThanHTTPTakes = 300
	guess := "GET /topics HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic " + base64.StdEncoding.EncodeToString([]byte("root:wrong")) + "\r\n\r\n"
	var guessers []net.Conn
	for range moreThanHTTPTakes {
		conn := r.dial(r.Admin)
		_, _ = io.WriteString(conn, guess) // it may have been displaced already
		guessers = append(guessers, conn)
	}
	// A new connection is served while the guesses stand in line.
	if status, body := r.call("", "", "GET /readyz"); status != http.StatusOK {
		t.Errorf("behind the guesses, a probe gets %d: %s", status, body)
	}
	for _, conn := range guessers[:moreThanHTTPTakes-5] {
		_ = conn.Close()
	}
	_, err := r.root.Topics(r.ctx())
	harness.Must(t, err)
}

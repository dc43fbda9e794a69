package security

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/protocol/admin"
	"weir/tests/harness"
)

func TestALoginUnderWayFailsIfItsNameGoesToAnotherUser(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("alice")
	conn := r.dial(r.secured[0])
	r.ask(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "SCRAM-SHA-256"})
	login, token, err := scram.Auth{User: "alice", Pass: password}.AsSha256Mechanism().Authenticate(r.ctx(), "")
	harness.Must(t, err)
	_, token, err = login.Challenge(r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: token}).(*kmsg.SASLAuthenticateResponse).SASLAuthBytes)
	harness.Must(t, err)

	_, err = r.root.RemoveUser(r.ctx(), "alice")
	harness.Must(t, err)
	_, err = r.root.SetUser(r.ctx(), admin.NewUser{Name: "alice", Password: "another's", Admin: true})
	harness.Must(t, err)
	if final := r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: token}).(*kmsg.SASLAuthenticateResponse); final.ErrorCode != errLoginFailed.Code {
		t.Errorf("the removed user's password gives %+v", final)
	}
}

// Package security tests logins, TLS and ACLs through the wire.
package security

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/core/access"
	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/proc"
	"weir/tests/harness/raw"
)

func TestMain(m *testing.M) { harness.Main(m) }

// password is every user's.
const password = "pässword with a space"

// rig is a secured broker with the administrator "root". Its first listener, at Addr, has no authentication.
type rig struct {
	*harness.Broker
	t *testing.T
	// secured has the addresses of the other listeners.
	secured []string
	root    admin.Client
}

const saslListener = harness.SASLListener

func start(t *testing.T, listeners string, settings ...string) *rig {
	t.Helper()
	t.Parallel()
	top := "allowed-hosts = \"weir.example\"\nallowed-origins = \"https://page.example\"\n" +
		"[broker]\ngroup.initial.rebalance.delay.ms = 0\n" + strings.Join(settings, "\n")
	r := &rig{Broker: harness.StartSecured(t, password, top, listeners), t: t}
	r.root = r.http("root")
	r.awaitStart(2)
	return r
}

func (r *rig) awaitStart(count int) { r.secured = r.FurtherListeners(count) }

func (r *rig) ctx() context.Context { return harness.Context(r.t) }

// says runs a command with the password on its input, and requires some words of it, whatever its exit code.
func (r *rig) says(environment []string, command, want string) {
	r.t.Helper()
	cmd := proc.Command(r.ctx(), harness.Binary(r.t), strings.Fields(command)...)
	cmd.Env, cmd.Stdin = append([]string{harness.RaceOptions}, environment...), strings.NewReader(password+"\r\n")
	if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), want) || harness.ReportsRace(string(output)) {
		r.t.Fatalf("weir %s should say %q, and have no race:\n%s", command, want, output)
	}
}

func (r *rig) http(user string) admin.Client {
	return admin.Client{Addr: r.Admin, User: user, Password: password}
}

func (r *rig) addUser(name string, acls ...access.ACL) {
	r.t.Helper()
	_, err := r.root.SetUser(r.ctx(), admin.NewUser{Name: name, Password: password})
	harness.Must(r.t, err)
	r.add(acls...)
}

func (r *rig) add(acls ...access.ACL) {
	r.t.Helper()
	_, err := r.root.AddACLs(r.ctx(), acls)
	harness.Must(r.t, err)
}

func (r *rig) remove(acls ...access.ACL) {
	r.t.Helper()
	_, err := r.root.RemoveACLs(r.ctx(), acls)
	harness.Must(r.t, err)
}

func allow(user string, right access.Right, name string) access.ACL {
	if right.OnCluster() {
		name = access.ClusterName
	}
	return access.ACL{
		Principal: access.UserPrefix + user, Host: "*", Permission: kmsg.ACLPermissionTypeAllow,
		Operation: right.Operation, Type: right.Type, Pattern: kmsg.ACLResourcePatternTypeLiteral, Name: name,
	}
}

func deny(user string, right access.Right, name string) access.ACL {
	a := allow(user, right, name)
	a.Permission = kmsg.ACLPermissionTypeDeny
	return a
}

// allBut gives a user every right but one, and but those on the cluster that would stand in for it.
func allBut(user string, right access.Right) []access.ACL {
	acls := []access.ACL{deny(user, right, "*"), deny(user, access.ClusterAction, ""), deny(user, access.CreateInCluster, "")}
	if right == access.DescribeGroup {
		acls = append(acls, deny(user, access.DescribeCluster, ""))
	}
	for kind := kmsg.ACLResourceTypeTopic; kind <= kmsg.ACLResourceTypeTransactionalId; kind++ {
		acls = append(acls, allow(user, access.Right{Operation: kmsg.ACLOperationAll, Type: kind}, "*"))
	}
	return acls
}

func (r *rig) client(user string, options ...kgo.Opt) *kgo.Client {
	return harness.At(r.t, r.secured[0]).Client(append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))...)
}

func (r *rig) dial(address string) *raw.Conn { return harness.Dial(r.t, address) }

func (r *rig) logIn(user string) *raw.Conn {
	r.t.Helper()
	conn := r.dial(r.secured[0])
	r.ask(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	if reply := r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00" + user + "\x00" + password)}); reply.(*kmsg.SASLAuthenticateResponse).ErrorCode != 0 {
		r.t.Fatalf("%s cannot log in: %+v", user, reply)
	}
	return conn
}

func (r *rig) ask(conn *raw.Conn, request kmsg.Request) kmsg.Response {
	r.t.Helper()
	return harness.Ask[kmsg.Response](r.t, conn, request)
}

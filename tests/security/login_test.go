package security

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/core/access"
	"weir/tests/harness"
)

var errLoginFailed = kerr.SaslAuthenticationFailed

func mechanisms(user, password, actAs string) []sasl.Mechanism {
	salted := scram.Auth{User: user, Pass: password, Zid: actAs}
	return []sasl.Mechanism{plain.Auth{User: user, Pass: password, Zid: actAs}.AsMechanism(), salted.AsSha256Mechanism(), salted.AsSha512Mechanism()}
}

func (r *rig) ping(mechanism sasl.Mechanism) error {
	client := harness.At(r.t, r.secured[0]).Client(kgo.SASL(mechanism), kgo.RequestRetries(0))
	defer client.Close()
	return client.Ping(r.ctx())
}

func TestEveryMechanismTakesOnlyTheRightPassword(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("a=b,c")
	for i, right := range mechanisms("a=b,c", password, "") {
		harness.Must(t, r.ping(right))
		wrong := r.ping(mechanisms("root", "wrong", "")[i])
		for _, err := range []error{r.ping(mechanisms("stranger", password, "")[i]), r.ping(mechanisms("a=b,c", password, "root")[i])} {
			if !errors.Is(err, errLoginFailed) || wrong == nil || err.Error() != wrong.Error() {
				t.Errorf("%s: a wrong password gives %v, and a wrong user %v", right.Name(), wrong, err)
			}
		}
	}

	altered, err := kadm.NewClient(r.client("root")).AlterUserSCRAMs(r.ctx(), nil, []kadm.UpsertSCRAM{{User: "tool", Mechanism: kadm.ScramSha512, Iterations: 8192, Password: "other"}})
	harness.Must(t, errors.Join(err, altered.Error()))
	for i, mechanism := range mechanisms("tool", "other", "") {
		if err := r.ping(mechanism); (err == nil) == (i == 1) {
			t.Errorf("with only a SCRAM-SHA-512 credential, %s gives %v", mechanism.Name(), err)
		}
	}
}

func TestTheFirstHandshakeTakesBareTokensInSmallFrames(t *testing.T) {
	r := start(t, saslListener)
	token := "\x00root\x00" + password
	for _, c := range []struct {
		size  int
		token string
		want  bool
	}{{len(token), token, true}, {len(token), strings.ToUpper(token), false}, {1 << 20, "", false}} {
		conn := r.dial(r.secured[0])
		r.ask(conn, &kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"})
		_, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(c.size)), c.token...))
		harness.Must(t, err)
		if _, err = io.ReadFull(conn, make([]byte, 4)); err == nil {
			_, err = conn.Ask(&kmsg.MetadataRequest{})
		}
		if (err == nil) != c.want {
			t.Errorf("%+v gives %v", c, err)
		}
	}
	if _, err := r.dial(r.secured[0]).Ask(&kmsg.SASLHandshakeRequest{Mechanism: strings.Repeat("A", 9000)}); err == nil {
		t.Error("a large request was answered before a login")
	}
	harness.Eventually(t, "the log names both large frames", func() bool { return strings.Count(r.Log(), "past the limit of 8192") == 2 })
}

func TestASilentClientIsCutOff(t *testing.T) {
	r := start(t, saslListener)
	silent, loggedIn := r.dial(r.secured[0]), r.logIn("root")
	r.ask(silent, &kmsg.ApiVersionsRequest{})
	if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a client that does not log in reads %v", err)
	}
	r.ask(loggedIn, &kmsg.MetadataRequest{})
}

func TestARepeatedNonceIsNamed(t *testing.T) {
	r := start(t, saslListener)
	conn := r.dial(r.secured[0])
	r.ask(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "SCRAM-SHA-512"})
	first := r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=root,r=own")}).(*kmsg.SASLAuthenticateResponse)
	nonce, _, _ := strings.Cut(strings.TrimPrefix(string(first.SASLAuthBytes), "r="), ",")
	final := r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("c=biws,r=own" + nonce + ",p=AAAA")}).(*kmsg.SASLAuthenticateResponse)
	if final.ErrorCode != errLoginFailed.Code || !strings.Contains(*final.ErrorMessage, "librdkafka") {
		t.Errorf("got %+v", final)
	}
}

func (r *rig) saltOf(user string) string {
	conn := r.dial(r.secured[0])
	r.ask(conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "SCRAM-SHA-512"})
	first := r.ask(conn, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=" + user + ",r=nonce")}).(*kmsg.SASLAuthenticateResponse)
	_, salt, _ := strings.Cut(string(first.SASLAuthBytes), ",s=")
	return salt
}

func TestUsersOutlastACrashAndTheirPasswordsAreNowhere(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("alice", allow("alice", access.DescribeCluster, ""))
	stranger := r.saltOf("stranger")
	r.Kill()
	r.Restart()
	r.awaitStart(3)
	if again, alice := r.saltOf("stranger"), r.saltOf("alice"); again != stranger || len(alice) != len(again) || again == r.saltOf("another") {
		t.Errorf("a stranger's salt %q became %q, beside a user's %q", stranger, again, alice)
	}
	status, users := r.call("alice", password, "GET /users")
	if status, metrics := r.call("root", password, "GET /metrics"); status != 200 || strings.Contains(metrics, password) {
		t.Errorf("/metrics answers %d, or shows the password", status)
	}
	if !strings.Contains(users, "root") || strings.Contains(users, "salt") || strings.Contains(r.Log(), password) {
		t.Errorf("the users are %d %s", status, users)
	}
	harness.Must(t, filepath.WalkDir(r.DataDir, func(path string, entry fs.DirEntry, err error) error {
		harness.Must(t, err)
		info, err := entry.Info()
		content, _ := os.ReadFile(path) // a directory has none
		if err == nil && (filepath.Dir(path) == r.DataDir || path == r.DataDir) && info.Mode().Perm()&0o077 != 0 || bytes.Contains(content, []byte(password)) {
			t.Errorf("%s is open to others, or has the password", path)
		}
		return nil
	}))

	alice := r.logIn("alice")
	_, err := r.root.RemoveUser(r.ctx(), "alice")
	harness.Must(t, err)
	if !hasCode(t, r.ask(alice, &kmsg.DescribeLogDirsRequest{Version: 4}), kerr.ClusterAuthorizationFailed.Code) {
		t.Error("a removed user's connection keeps its rights")
	}
	r.addUser("alice")
	if !hasCode(t, r.ask(alice, &kmsg.DescribeLogDirsRequest{Version: 4}), kerr.ClusterAuthorizationFailed.Code) {
		t.Error("a removed user's connection gets the rights of a new user with its name")
	}
	if hasCode(t, r.ask(r.logIn("alice"), &kmsg.DescribeLogDirsRequest{Version: 4}), kerr.ClusterAuthorizationFailed.Code) {
		t.Error("the new user lacks the rights of its name")
	}
}

func TestCommandsManageUsersAndACLs(t *testing.T) {
	r := start(t, saslListener)
	as := func(user string) []string { return []string{"WEIR_USER=" + user, "WEIR_PASSWORD=" + password} }
	at := " --admin " + r.Admin
	r.says(nil, "topic list"+at, "needs a login")
	r.says(nil, "topic list --user root"+at, "WEIR_PASSWORD")
	r.says(nil, "user add late --data-dir "+r.DataDir, "another process is using")
	r.says(as("root"), "user add"+at+" alice", "alice, who may do only")
	r.says(as("root"), "user add bob --admin"+at, "bob, an administrator")
	r.says(as("alice"), "topic create team.a"+at, "User:alice has no right")
	r.says(as("bob"), "acl add alice create,read --topic team. --prefixed"+at, "PREFIXED")
	r.says(as("alice"), "topic create team.a"+at, "Created")
	r.says(as("bob"), "acl add alice write --group g"+at, "name a resource that has")
	r.says(as("bob"), "acl remove alice create --topic team. --prefixed"+at, "CREATE")
	r.says(as("bob"), "acl remove alice create --topic team. --prefixed"+at, "no such ACL")
	r.says(as("alice"), "topic create team.b"+at, "no right to CREATE")
	r.says(as("root"), "user remove bob"+at, "Removed bob")
	r.says(as("bob"), "acl list"+at, "authentication failed")
	r.says(as("bob"), "plugin test sticky --topic team.a --broker "+r.secured[0], "weir: authentication failed")
}

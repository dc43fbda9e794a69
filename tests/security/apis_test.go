package security

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
	"weir/protocol/kafka"
	"weir/tests/harness"
	"weir/tests/harness/raw"
)

const secret = "secret-name"

// hasCode reports whether any part of a reply has an error code.
func hasCode(t *testing.T, response kmsg.Response, code int16) bool {
	t.Helper()
	encoded, err := json.Marshal(response)
	harness.Must(t, err)
	return regexp.MustCompile(fmt.Sprintf(`"ErrorCode":%d\b`, code)).Match(encoded)
}

func (c apiCase) refused(r *rig, conn *raw.Conn, right access.Right) bool {
	response := r.ask(conn, c.request)
	if c.filters {
		return !bytes.Contains(response.AppendTo(nil), []byte(secret))
	}
	return hasCode(r.t, response, fault.Code(right.Denial("", "")))
}

// makeSecrets makes a topic, a group and a transactional id, and returns the topic's id.
func (r *rig) makeSecrets() [16]byte {
	root := kadm.NewClient(r.client("root"))
	created, err := root.CreateTopic(r.ctx(), 1, 1, nil, secret)
	harness.Must(r.t, err)
	harness.Must(r.t, root.CommitAllOffsets(r.ctx(), secret, kadm.Offsets{secret: {0: {Topic: secret, LeaderEpoch: -1}}}))
	r.ask(r.logIn("root"), &kmsg.InitProducerIDRequest{TransactionalID: new(secret), TransactionTimeoutMillis: 60_000})
	return created.ID
}

func TestEveryAPIRefusesAUserWithoutTheRight(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("nobody")
	r.addUser("tested")
	nobody, tested, anonymous := r.logIn("nobody"), r.logIn("tested"), r.dial(r.Addr)
	versions := map[int16][2]int16{}
	for _, api := range r.ask(nobody, &kmsg.ApiVersionsRequest{}).(*kmsg.ApiVersionsResponse).ApiKeys {
		versions[api.ApiKey] = [2]int16{api.MinVersion, api.MaxVersion}
	}
	versions[kmsg.Produce.Int16()] = [2]int16{3, versions[kmsg.Produce.Int16()][1]} // older ones are refused to all

	cases := apiCases(secret, r.makeSecrets())
	for _, c := range cases {
		key := kmsg.Key(c.request.Key())
		rights := append([]access.Right{kafka.Rights()[key]}, c.also...)
		var enough []access.ACL
		for _, right := range rights {
			enough = append(enough, allow("tested", right, "*"))
			r.add(allBut("tested", right)...)
			for version := versions[key.Int16()][0]; version <= versions[key.Int16()][1]; version++ {
				c.request.SetVersion(version)
				if !c.refused(r, tested, right) {
					t.Errorf("%s v%d serves a user who lacks only %v", key.Name(), version, right)
				}
			}
			r.remove(allBut("tested", right)...)
		}
		for who, conn := range map[string]*raw.Conn{"a user with no ACL": nobody, "an anonymous client": anonymous} {
			if !slices.ContainsFunc(rights, func(right access.Right) bool { return c.refused(r, conn, right) }) {
				t.Errorf("%s serves %s", key.Name(), who)
			}
		}
		r.add(enough...)
		if slices.ContainsFunc(rights, func(right access.Right) bool { return c.refused(r, tested, right) }) {
			t.Errorf("%s refuses a user who has %v", key.Name(), rights)
		}
		r.remove(enough...)
	}

	for key, right := range kafka.Rights() {
		covered := slices.ContainsFunc(cases, func(c apiCase) bool { return c.request.Key() == key.Int16() })
		if !covered && right != access.Public && right != access.LoggedIn {
			t.Errorf("%s has no case in apiCases", key.Name())
		}
		request := key.Request()
		request.SetVersion(versions[key.Int16()][1])
		_, err := r.dial(r.secured[0]).Ask(request)
		if public := key == kmsg.ApiVersions || key == kmsg.SASLHandshake || key == kmsg.SASLAuthenticate; public != (err == nil) {
			t.Errorf("before a login, %s gives the error %v", key.Name(), err)
		}
	}
}

// The answers are those of Apache Kafka with its StandardAuthorizer.
func TestAGroupsRefusalComesBeforeItsTopics(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("nobody")
	nobody, want := r.logIn("nobody"), kerr.GroupAuthorizationFailed.Code
	commit := &kmsg.OffsetCommitRequest{Version: 10, Group: secret, Topics: []kmsg.OffsetCommitRequestTopic{{
		TopicID: r.makeSecrets(), Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1),
	}}}
	if reply := r.ask(nobody, commit); !hasCode(t, reply, want) {
		t.Errorf("a commit by topic id gets %+v", reply)
	}
	fetch := &kmsg.OffsetFetchRequest{Version: 7, Group: secret, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: secret, Partitions: []int32{0}}}}
	if reply := r.ask(nobody, fetch).(*kmsg.OffsetFetchResponse); reply.ErrorCode != want || len(reply.Topics) > 0 {
		t.Errorf("a fetch of offsets gets %+v", reply)
	}
}

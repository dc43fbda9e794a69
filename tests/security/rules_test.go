package security

import (
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/batch"
	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/raw"
)

func (r *rig) createTopics(names ...string) {
	for _, name := range names {
		_, err := r.root.CreateTopic(r.ctx(), admin.NewTopic{Name: name, Partitions: 1})
		harness.Must(r.t, err)
	}
}

func (r *rig) metadata(conn *raw.Conn, name string) kmsg.MetadataResponseTopic {
	request := &kmsg.MetadataRequest{Version: 9, Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}, AllowAutoTopicCreation: true, IncludeTopicAuthorizedOperations: true}
	return r.ask(conn, request).(*kmsg.MetadataResponse).Topics[0]
}

func TestACLsCombineAsKafkasDo(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("team.a", "team.b", "here", "there", "all", "open")
	prefixed, here, there := allow("alice", access.WriteTopic, "team."), allow("alice", access.ReadTopic, "here"), allow("alice", access.ReadTopic, "there")
	prefixed.Pattern, here.Host, there.Host = kmsg.ACLResourcePatternTypePrefixed, "127.0.0.1", "192.0.2.1"
	r.addUser("alice", prefixed, here, there, deny("*", access.WriteTopic, "team.b"), allow("*", access.ReadTopic, "all"),
		allow("ANONYMOUS", access.ReadTopic, "open"), allow("alice", access.CreateTopic, "team.made"))
	const describe, read, write, create = 1 << kmsg.ACLOperationDescribe, 1 << kmsg.ACLOperationRead, 1 << kmsg.ACLOperationWrite, 1 << kmsg.ACLOperationCreate
	alice, anonymous := r.logIn("alice"), r.dial(r.Addr)
	for _, c := range []struct {
		conn  *raw.Conn
		topic string
		want  int32 // 0 for a refusal
	}{
		{alice, "team.a", write | describe}, {alice, "team.b", describe}, {alice, "here", read | describe}, {alice, "there", 0},
		{alice, "all", read | describe}, {alice, "open", 0}, {anonymous, "all", 0}, {anonymous, "open", read | describe},
		{alice, "missing", 0}, {alice, "team.missing", 0}, {alice, "team.made", create | write | describe},
	} {
		got := r.metadata(c.conn, c.topic)
		if c.want == 0 && got.ErrorCode != kerr.TopicAuthorizationFailed.Code || c.want != 0 && (got.ErrorCode != 0 || got.AuthorizedOperations != c.want) {
			t.Errorf("%s has error %d and operations %b, want %b", c.topic, got.ErrorCode, got.AuthorizedOperations, c.want)
		}
	}
	harness.Must(t, r.client("alice").ProduceSync(r.ctx(), &kgo.Record{Topic: "team.a"}).FirstErr())
	if !hasCode(t, r.ask(anonymous, &kmsg.InitProducerIDRequest{}), kerr.ClusterAuthorizationFailed.Code) {
		t.Error("a client that may write nothing is given a producer id")
	}

	root := kadm.NewClient(r.client("root"))
	created, err := root.CreateACLs(r.ctx(), kadm.NewACLs().Allow("User:alice").Topics("team.a").Operations(kadm.OpRead).ResourcePatternType(kadm.ACLPatternLiteral))
	harness.Must(t, errors.Join(err, created[0].Err))
	matching := kadm.NewACLs().Allow("User:alice").AllowHosts().Topics("team.a").Operations().ResourcePatternType(kadm.ACLPatternMatch)
	described, err := root.DescribeACLs(r.ctx(), matching)
	harness.Must(t, err)
	deleted, err := root.DeleteACLs(r.ctx(), matching)
	harness.Must(t, err)
	if len(described[0].Described) != 2 || len(deleted[0].Deleted) != 2 || r.metadata(alice, "team.a").ErrorCode == 0 {
		t.Errorf("described %+v, and deleted %+v", described, deleted)
	}
}

func TestProduceIsBoundToItsTransactionalID(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("t")
	for _, user := range []string{"alice", "bob"} {
		r.addUser(user, allow(user, access.WriteTopic, "t"), allow(user, access.WriteTransaction, user))
	}
	alice, bob := r.logIn("alice"), r.logIn("bob")
	r.ask(bob, &kmsg.InitProducerIDRequest{TransactionalID: new("bob"), TransactionTimeoutMillis: 600_000})
	holder := r.ask(alice, &kmsg.InitProducerIDRequest{TransactionalID: new("alice"), TransactionTimeoutMillis: 600_000}).(*kmsg.InitProducerIDResponse)
	r.ask(alice, &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: "alice", ProducerID: holder.ProducerID, ProducerEpoch: holder.ProducerEpoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: "t", Partitions: []int32{0}}},
	})
	var builder batch.Builder
	builder.Start(nil, batch.Traits{Transactional: true, ProducerID: holder.ProducerID, ProducerEpoch: holder.ProducerEpoch})
	builder.Add(1, batch.AppendBody(nil, nil, []byte("v"), []byte{0}))
	topics := []kmsg.ProduceRequestTopic{{Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Records: builder.Finish()}}}}
	for _, id := range []*string{nil, new("alice"), new("bob")} {
		want := kerr.TransactionalIDAuthorizationFailed
		if id != nil && *id == "bob" {
			want = kerr.InvalidProducerIDMapping
		}
		if reply := r.ask(bob, &kmsg.ProduceRequest{Version: 9, Acks: 1, TransactionID: id, Topics: topics}); !hasCode(t, reply, want.Code) {
			t.Errorf("a batch for another's transaction gets %+v, want %v", reply, want)
		}
	}
	own := r.client("alice", kgo.TransactionalID("alice"))
	harness.Must(t, own.BeginTransaction())
	harness.Must(t, own.ProduceSync(r.ctx(), &kgo.Record{Topic: "t"}).FirstErr())
	harness.Must(t, own.EndTransaction(r.ctx(), kgo.TryCommit))
}

func TestAPatternMatchesOnlyWhatItsMemberMayDescribe(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("a", "b")
	r.addUser("alice", allow("alice", access.ReadGroup, "g"), allow("alice", access.ReadTopic, "a"))
	alice, root := r.logIn("alice"), r.logIn("root")
	beat := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: "m", RebalanceTimeoutMillis: 60_000, SubscribedTopicRegex: new(".*"), Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	targets := func() (names []string) {
		beat.MemberEpoch = r.ask(alice, beat).(*kmsg.ConsumerGroupHeartbeatResponse).MemberEpoch
		described := r.ask(root, &kmsg.ConsumerGroupDescribeRequest{Groups: []string{"g"}}).(*kmsg.ConsumerGroupDescribeResponse)
		for _, topic := range described.Groups[0].Members[0].TargetAssignment.TopicPartitions {
			names = append(names, topic.Topic)
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := targets(); !slices.Equal(got, []string{"a"}) {
		t.Errorf("the member is to read %v", got)
	}
	r.add(allow("alice", access.ReadTopic, "b"))
	harness.Eventually(t, "a new right adds its topic", func() bool { return slices.Equal(targets(), []string{"a", "b"}) })
	r.remove(allow("alice", access.ReadTopic, "a"))
	harness.Eventually(t, "a lost right takes its topic", func() bool { return slices.Equal(targets(), []string{"b"}) })
}

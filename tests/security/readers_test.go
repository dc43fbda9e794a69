package security

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

// subscriptions each make the group "idle" subscribe to the topic, with a member that outlasts the test.
var subscriptions = map[string]func(r *rig, user string){
	"classic": joinClassic,
	"consumer": func(r *rig, user string) {
		joinManaged(r, user, &kmsg.ConsumerGroupHeartbeatRequest{SubscribedTopicNames: []string{secret}})
	},
	"pattern": func(r *rig, user string) {
		joinManaged(r, user, &kmsg.ConsumerGroupHeartbeatRequest{SubscribedTopicRegex: new(secret)})
	},
	"classic in a consumer group": func(r *rig, user string) {
		joinManaged(r, "root", &kmsg.ConsumerGroupHeartbeatRequest{SubscribedTopicNames: []string{"other"}})
		joinClassic(r, user)
	},
}

func joinClassic(r *rig, user string) {
	conn := r.logIn(user)
	joined := r.ask(conn, &kmsg.JoinGroupRequest{
		Group: "idle", SessionTimeoutMillis: 600_000, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{secret}}).AppendTo(nil)}},
	}).(*kmsg.JoinGroupResponse)
	if synced := r.ask(conn, &kmsg.SyncGroupRequest{Group: "idle", Generation: joined.Generation, MemberID: joined.MemberID}); !hasCode(r.t, synced, 0) {
		r.t.Fatalf("%s cannot join: %+v, %+v", user, joined, synced)
	}
}

func joinManaged(r *rig, user string, beat *kmsg.ConsumerGroupHeartbeatRequest) {
	beat.Version, beat.Group, beat.MemberID, beat.RebalanceTimeoutMillis = 1, "idle", user, 600_000
	beat.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	if reply := r.ask(r.logIn(user), beat); !hasCode(r.t, reply, 0) {
		r.t.Fatalf("%s cannot join: %+v", user, reply)
	}
}

func TestOnlyAMemberThatMayReadKeepsRecords(t *testing.T) {
	t.Parallel()
	for name, subscribe := range subscriptions {
		t.Run(name, func(t *testing.T) {
			r := start(t, saslListener, "group.consumer.max.session.timeout.ms = 600000", "group.consumer.session.timeout.ms = 600000")
			r.createTopics(secret)
			root := r.client("root")
			harness.Must(t, root.ProduceSync(r.ctx(), &kgo.Record{Topic: secret}).FirstErr())
			harness.Must(t, kadm.NewClient(root).CommitAllOffsets(r.ctx(), "done", kadm.Offsets{secret: {0: {Topic: secret, At: 1, LeaderEpoch: -1}}}))
			root.Close()
			expect := func(when string, kept bool) {
				t.Helper()
				plan, err := r.root.PlanChange(r.ctx(), secret, broker.Proposal{Set: map[string]string{"retention.policy": "consumed"}})
				if harness.Must(t, err); (len(plan.Deletion.Partitions) == 0) != kept {
					t.Errorf("%s, a queue would delete %+v", when, plan.Deletion)
				}
			}
			r.addUser("alice", allow("alice", access.ReadGroup, "idle"), allow("alice", access.DescribeTopic, secret))
			subscribe(r, "alice")
			expect("without the right", false)
			r.add(allow("alice", access.ReadTopic, secret))
			expect("with the right", true)
			r.Kill()
			r.Restart()
			expect("after a restart", true)
			r.remove(allow("alice", access.ReadTopic, secret))
			expect("when the right is gone", false)
			_, err := r.root.SetUser(r.ctx(), admin.NewUser{Name: "alice", Password: password, Admin: true})
			harness.Must(t, err)
			expect("for an administrator", true)
		})
	}
}

func TestAnotherUsersMemberMakesNobodyWait(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("alice", allow("alice", access.ReadGroup, "idle"), allow("alice", access.DescribeTopic, secret))
	records := r.growATopic()
	assigned := make(chan struct{}, 100)
	r.client("alice", kgo.ConsumeTopics(secret), kgo.ConsumerGroup("idle"),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { assigned <- struct{}{} }))
	harness.Eventually(t, "the member has the partitions", func() bool { return len(assigned) > 0 })
	// It has the member's address and client id.
	reader := r.client("root", kgo.ConsumeTopics(secret))
	for ctx := r.ctx(); records > 0; {
		fetches := reader.PollFetches(ctx)
		harness.Must(t, fetches.Err())
		records -= fetches.NumRecords()
	}
}

func TestNoListNamesWhatItsReaderMayNotDescribe(t *testing.T) {
	r := start(t, saslListener)
	r.holdAGroup()
	r.addUser("alice", allow("alice", access.DescribeCluster, ""))
	for pattern := range admin.Rights() {
		if !strings.HasPrefix(pattern, "GET") {
			continue
		}
		if status, body := r.call("alice", password, pattern); status == 200 && strings.Contains(body, secret) {
			t.Errorf("%s names a topic or group: %s", pattern, body)
		}
	}
	for right, label := range map[access.Right]string{access.DescribeTopic: "topic", access.DescribeGroup: "group"} {
		r.add(allow("alice", right, secret))
		_, metrics := r.call("alice", password, "GET /metrics")
		if own := strings.Count(metrics, label+`="`+secret); own == 0 || own != strings.Count(metrics, secret) {
			t.Errorf("who may describe only the %s sees:\n%s", label, metrics)
		}
		r.remove(allow("alice", right, secret))
	}

	r.addUser("prometheus")
	r.says([]string{"WEIR_USER=root", "WEIR_PASSWORD=" + password}, "acl add prometheus describe --cluster --topic * --group * --admin "+r.Admin, "DESCRIBE")
	_, metrics := r.call("prometheus", password, "GET /metrics")
	_, plugins := r.call("prometheus", password, "GET /plugins")
	if !strings.Contains(metrics, `weir_consumer_handoff_wait_seconds{group="`+secret+`",topic="`+secret) || !strings.Contains(plugins, secret) {
		t.Errorf("the manual's user for Prometheus sees:\n%s%s", metrics, plugins)
	}
}

package limits

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"weir/core/batch"
	"weir/protocol/admin"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/raw"
	"weir/tests/harness/tiny"
)

func TestARequestPastALimitClosesItsConnection(t *testing.T) {
	t.Parallel()
	b := startWith(t, `socket.request.max.bytes = "10 MiB"`)
	const tooMany = 1<<17 + 1
	for cause, request := range map[string]kmsg.Request{
		"must have 10 to 10485760":                          produce("t", make([]byte, 10<<20)),
		"past the limit of 8388608":                         &kmsg.SyncGroupRequest{GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberAssignment: make([]byte, 8<<20)}}},
		"Produce request lists more than its limit":         produce("t", make([][]byte, 1000)...),
		"Fetch request lists more than its limit of 131072": fetch("t", tooMany),
		"DeleteGroups request lists more than its limit":    &kmsg.DeleteGroupsRequest{Version: 2, Groups: make([]string, tooMany)},
		"DescribeGroups request asks for the same thing":    &kmsg.DescribeGroupsRequest{Groups: slices.Repeat([]string{"g"}, 9)},
		"OffsetFetch request asks for the same thing":       &kmsg.OffsetFetchRequest{Version: 8, Groups: make([]kmsg.OffsetFetchRequestGroup, 9)},
		"DescribeConfigs request asks for the same thing":   &kmsg.DescribeConfigsRequest{Resources: make([]kmsg.DescribeConfigsRequestResource, 9)},
	} {
		if _, err := harness.Dial(t, b.Addr).Ask(request); err == nil {
			t.Fatalf("a request was answered, where the log should say %q", cause)
		}
		b.AwaitLog(cause)
	}
	harness.Ask[*kmsg.DescribeGroupsResponse](t, harness.Dial(t, b.Addr), &kmsg.DescribeGroupsRequest{Groups: slices.Repeat([]string{"g"}, 8)})
}

func TestWideFetchesPastTheirBudgetTakeTurns(t *testing.T) {
	t.Parallel()
	b := harness.StartWith(t, harness.Options{Plain: true})
	b.CreateTopic("t", 1)
	wide := fetch("t", 1)
	wide.MinBytes, wide.MaxWaitMillis = 1, 1000
	wide.Topics[0].Partitions = slices.Repeat(wide.Topics[0].Partitions, 1<<17-1)
	var conns []*raw.Conn
	for range 10 { // eight fit
		conn := harness.Dial(t, b.Addr)
		harness.Must(t, conn.Send(wide))
		conns = append(conns, conn)
	}
	var all errgroup.Group
	for _, conn := range conns {
		all.Go(func() error {
			_, err := conn.Receive(wide)
			return err
		})
	}
	harness.Must(t, all.Wait())
}

func TestGroupsAndMembers(t *testing.T) {
	t.Parallel()
	b := startWith(t, "max.groups = 2", "group.max.size = 2")
	b.CreateTopic("t", 1)
	conn := harness.Dial(t, b.Addr)
	join := func(group string) int16 {
		return harness.Ask[*kmsg.JoinGroupResponse](t, conn, &kmsg.JoinGroupRequest{
			Version: 5, Group: group, SessionTimeoutMillis: 600_000, ProtocolType: "p", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p"}},
		}).ErrorCode
	}
	beat := func(group, member string) int16 {
		return harness.Ask[*kmsg.ConsumerGroupHeartbeatResponse](t, conn, &kmsg.ConsumerGroupHeartbeatRequest{
			Group: group, MemberID: member, SubscribedTopicNames: []string{"t"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}).ErrorCode
	}
	commit := func(group string) int16 {
		return harness.Ask[*kmsg.OffsetCommitResponse](t, conn, &kmsg.OffsetCommitRequest{Version: 7, Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{}},
		}}}).Topics[0].Partitions[0].ErrorCode
	}
	for _, member := range []string{"a", "b"} {
		wantCode(t, join("classic"), kerr.MemberIDRequired)
		wantCode(t, beat("managed", member), nil)
	}
	wantCode(t, join("classic"), kerr.GroupMaxSizeReached)
	wantCode(t, beat("managed", "c"), kerr.GroupMaxSizeReached)
	wantCode(t, beat("managed", "a"), nil)
	for _, code := range []int16{join("third"), beat("third", "a"), commit("third")} {
		wantCode(t, code, kerr.PolicyViolation)
	}
	wantCode(t, commit("classic"), nil)
}

func TestPartitionsProducersAndTransactionalIDs(t *testing.T) {
	t.Parallel()
	b := startWith(t, "max.partitions = 2", "max.producer.lanes = 2", "max.transactional.ids = 1")
	b.CreateTopic("t", 1)
	b.CreateTopic("u", 1)
	if _, err := b.Kadm().CreateTopic(harness.Context(t), 1, -1, nil, "v"); err == nil {
		t.Fatal("a third partition was made")
	}
	conn := harness.Dial(t, b.Addr)
	claim := func(id string) int16 {
		return harness.Ask[*kmsg.InitProducerIDResponse](t, conn, &kmsg.InitProducerIDRequest{TransactionalID: &id, TransactionTimeoutMillis: 1000}).ErrorCode
	}
	send := func(topic string, id int64) int16 {
		return produceCode(t, conn, produce(topic, zeros(batch.None, id, 1, 1)))
	}
	for range 2 {
		wantCode(t, claim("first"), nil)
		wantCode(t, claim("second"), kerr.PolicyViolation)
		wantCode(t, send("t", 10), nil)
		wantCode(t, send("u", 11), nil)
		wantCode(t, send("t", 12), kerr.PolicyViolation)
		wantCode(t, send("t", -1), nil)
		b.Restart()
		conn = harness.Dial(t, b.Addr)
	}
	wantCode(t, send("t", 12), kerr.PolicyViolation)
	_, err := b.Kadm().DeleteTopic(harness.Context(t), "u")
	harness.Must(t, err)
	wantCode(t, send("t", 12), nil)
}

func TestPlugins(t *testing.T) {
	t.Parallel()
	client := admin.Client{Addr: harness.StartWith(t, harness.Options{Plain: true}).Admin}
	load := func(number, salt int) error {
		_, err := client.LoadPlugin(t.Context(), fmt.Sprint("p", number), tiny.Plugin{Kind: abi.KindPartitioner, Code: tiny.ByLength(salt)}.Bytes())
		return err
	}
	for number := range 256 {
		harness.Must(t, load(number, 0))
	}
	if err := load(256, 0); err == nil || !strings.Contains(err.Error(), "256 plugins") {
		t.Fatalf("one plugin too many: %v", err)
	}
	harness.Must(t, load(0, 1))
}

package groups

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

func TestGroupSettingsReachMembersAndSurviveAKill(t *testing.T) {
	t.Parallel()
	const name = "consumer.heartbeat.interval.ms"
	r, ctx := start(t, `"group.consumer.max.heartbeat.interval.ms" = 1000`), harness.Context(t)
	client := r.Client()
	for value, want := range map[string]int16{"2s": kerr.InvalidConfig.Code, "0.3s": 0} {
		altered, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g",
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}},
		}}}).RequestWith(ctx, client.SeedBrokers()[0])
		harness.Must(t, err)
		if got := altered.Resources[0].ErrorCode; got != want {
			t.Fatalf("setting %s gave error %d, want %d", value, got, want)
		}
	}
	r.Kill()
	r.Restart()
	client = r.Client()
	described, err := (&kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g", ConfigNames: []string{name}},
	}}).RequestWith(ctx, client.SeedBrokers()[0])
	harness.Must(t, err)
	if got := described.Resources[0].Configs[0]; *got.Value != "300" || got.Source != kmsg.ConfigSourceGroupConfig {
		t.Fatalf("the setting is %s, from %s", *got.Value, got.Source)
	}
	beat := &kmsg.ConsumerGroupHeartbeatRequest{
		Group: "g", MemberID: "m", SubscribedTopicNames: []string{"t"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	harness.Eventually(t, "the group's own heartbeat interval", func() bool {
		answer, err := beat.RequestWith(ctx, client)
		harness.Must(t, err)
		harness.Must(t, kerr.ErrorForCode(answer.ErrorCode))
		beat.MemberEpoch = answer.MemberEpoch
		return answer.HeartbeatIntervalMillis == 300
	})
}

func TestOffsetsByTopicID(t *testing.T) {
	t.Parallel()
	r, ctx := start(t), harness.Context(t)
	r.CreateTopic("t", 1)
	topics, err := r.admin.ListTopics(ctx, "t")
	harness.Must(t, err)
	known, unknown, broker := [16]byte(topics["t"].ID), [16]byte{1}, r.Client().SeedBrokers()[0]
	at := []kmsg.OffsetCommitRequestTopicPartition{{Offset: 7}}
	committed, err := (&kmsg.OffsetCommitRequest{Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{TopicID: known, Partitions: at}, {TopicID: unknown, Partitions: at},
	}}).RequestWith(ctx, broker)
	harness.Must(t, err)
	if got := committed.Topics; got[0].TopicID != known || got[0].Partitions[0].ErrorCode != 0 || got[1].Partitions[0].ErrorCode != kerr.UnknownTopicID.Code {
		t.Fatalf("the commit gave %+v", got)
	}
	fetched, err := (&kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{
		{Group: "g", MemberEpoch: -1},
		{Group: "g", MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{TopicID: unknown, Partitions: []int32{0}}}},
	}}).RequestWith(ctx, broker)
	harness.Must(t, err)
	all, missing := fetched.Groups[0].Topics[0], fetched.Groups[1].Topics[0]
	if all.TopicID != known || all.Partitions[0].Offset != 7 || missing.TopicID != unknown || missing.Partitions[0].ErrorCode != kerr.UnknownTopicID.Code {
		t.Fatalf("the fetch gave %+v and %+v", all, missing)
	}
}

func TestEachTypeOfGroupIsDescribedByItsOwnRequest(t *testing.T) {
	t.Parallel()
	underEachProtocol(t, func(r *rig, protocol string) {
		r.CreateTopic("t", 2)
		m, ctx := r.join(protocols[protocol]), harness.Context(r.t)
		r.awaitShares(protocol, 2, m)
		classic, err := (&kmsg.DescribeGroupsRequest{Groups: []string{"g"}}).RequestWith(ctx, m)
		harness.Must(r.t, err)
		consumer, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: []string{"g"}}).RequestWith(ctx, m)
		harness.Must(r.t, err)
		for kind, code := range map[string]int16{"classic": classic.Groups[0].ErrorCode, "consumer": consumer.Groups[0].ErrorCode} {
			if want := map[bool]int16{false: kerr.GroupIDNotFound.Code}[kind == protocol]; code != want {
				r.t.Errorf("asked as %s, it gave error %d, want %d", kind, code, want)
			}
		}
	})
}

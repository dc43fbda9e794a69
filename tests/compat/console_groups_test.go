//go:build compat

package compat

import (
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestConsumerGroupsTool(t *testing.T) {
	t.Parallel()
	checkConsumerGroupsTool(t, harness.Start(t).Addr)
}

// checkConsumerGroupsTool lists, describes, resets and deletes a group with kafka-consumer-groups.
func checkConsumerGroupsTool(t *testing.T, addr string) {
	t.Helper()
	c, broker, ctx := console{fetchKafka(t)}, harness.At(t, addr), harness.Context(t)
	broker.CreateTopic("invoices", 1)
	member := broker.Client(kgo.DefaultProduceTopic("invoices"), kgo.ConsumeTopics("invoices"),
		kgo.ConsumerGroup("billing"), kgo.ClientID("clerk"), kgo.DisableAutoCommit())
	for range 5 {
		harness.Must(t, member.ProduceSync(ctx, kgo.StringRecord("invoice")).FirstErr())
	}
	first := member.PollRecords(ctx, 1)
	harness.Must(t, first.Err())
	harness.Must(t, member.CommitRecords(ctx, first.Records()...))

	expect := func(pattern string, args ...string) {
		t.Helper()
		output, err := run(c.tool(harness.Context(t), "consumer.group.ConsumerGroupCommand", addr, args...))
		harness.Must(t, err)
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("%v printed no %s:\n%s", args, pattern, output)
		}
	}
	// The columns are group, topic, partition, commit, end, lag, member, host and client id.
	expect(`billing +Stable`, "--list", "--state")
	expect(`billing +invoices +0 +1 +5 +4 +\S+ +\S*127\.0\.0\.1 +clerk`, "--describe", "--group", "billing")
	member.Close()
	expect(`billing +invoices +0 +3`, "--reset-offsets", "--group", "billing", "--topic", "invoices", "--to-offset", "3", "--execute")
	expect(`billing +invoices +0 +3 +5 +2 +-`, "--describe", "--group", "billing")
	expect(`was successful`, "--delete", "--group", "billing")

	groups, err := broker.Kadm().ListGroups(harness.Context(t))
	harness.Must(t, err)
	if _, listed := groups["billing"]; listed {
		t.Error("the deleted group is still listed")
	}
}

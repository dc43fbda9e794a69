//go:build compat

package compat

import (
	"context"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
)

func TestJavaConsumerUnderTheConsumerProtocol(t *testing.T) {
	t.Parallel()
	c, broker := console{fetchKafka(t)}, harness.Start(t)
	broker.CreateTopic("invoices", 2)
	client, admin := broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner())), broker.Kadm()
	harness.Must(t, client.ProduceSync(harness.Context(t), &kgo.Record{Topic: "invoices"}).FirstErr())

	ctx, stop := context.WithCancel(harness.Context(t))
	java := c.tool(ctx, "consumer.ConsoleConsumer", broker.Addr, "--topic", "invoices", "--group", "billing", "--from-beginning",
		"--command-property", "group.protocol=consumer", "--command-property", "auto.commit.interval.ms=100")
	harness.Must(t, java.Start())
	defer func() {
		stop()
		_ = java.Wait() // it was killed
	}()
	harness.Eventually(t, "the Java consumer to commit", func() bool {
		offsets, err := admin.FetchOffsets(ctx, "billing")
		return err == nil && offsets["invoices"][0].At == 1
	})
	broker.Client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("invoices"), kgo.ClientID("classic"))
	harness.Eventually(t, "it to share with a classic member", func() bool {
		groups, err := admin.DescribeConsumerGroups(ctx, "billing")
		return err == nil && groups["billing"].State == "Stable" && len(groups["billing"].Members) == 2
	})

	output, err := run(c.tool(ctx, "consumer.group.ConsumerGroupCommand", broker.Addr, "--describe", "--group", "billing"))
	harness.Must(t, err)
	// The columns are group, topic, partition, commit, end, lag, member, host and client id.
	for _, pattern := range []string{`invoices +0 +1 +1 +0 +\S+ +\S+ +console-consumer`, `invoices +1 +\S+ +0 +\S+ +\S+ +\S+ +classic`} {
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("kafka-consumer-groups printed no %s:\n%s", pattern, output)
		}
	}
}

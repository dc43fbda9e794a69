package protocol

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

func TestOffsetsTopicComesWithTheFirstGroupAndRefusesWrites(t *testing.T) {
	t.Parallel()
	const name = "__consumer_offsets"
	broker := harness.Start(t)
	conn := harness.Dial(t, broker.Addr)
	topics := func() []kmsg.MetadataResponseTopic {
		return harness.Ask[*kmsg.MetadataResponse](t, conn, &kmsg.MetadataRequest{Version: 12}).Topics
	}
	if found := topics(); len(found) > 0 {
		t.Fatalf("a new broker has the topic %s", *found[0].Topic)
	}
	harness.Ask[*kmsg.FindCoordinatorResponse](t, conn, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
	if found := topics(); len(found) != 1 || *found[0].Topic != name || !found[0].IsInternal {
		t.Fatalf("the topics are %+v, want %s alone, marked internal", found, name)
	}
	if err := broker.Client().ProduceSync(harness.Context(t), &kgo.Record{Topic: name}).FirstErr(); !errors.Is(err, kerr.InvalidTopicException) {
		t.Errorf("a write got %v, want INVALID_TOPIC_EXCEPTION", err)
	}
}

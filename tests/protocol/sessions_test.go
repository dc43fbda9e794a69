package protocol

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

// session is the client's side of a fetch session on one topic.
type session struct {
	t         *testing.T
	conn      *raw.Conn
	id, epoch int32
}

// fetch gives the offsets of the partitions that are new or have moved.
func (s *session) fetch(maxBytes int32, offsets map[int32]int64) []kmsg.FetchResponseTopicPartition {
	s.t.Helper()
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.SessionID, request.SessionEpoch, request.MaxBytes = 12, s.id, s.epoch, maxBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: "t"}}
	for partition, offset := range offsets {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, offset, 1<<20
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted)
	}
	response := harness.Ask[*kmsg.FetchResponse](s.t, s.conn, request)
	harness.Must(s.t, kerr.ErrorForCode(response.ErrorCode))
	s.id, s.epoch = response.SessionID, s.epoch+1
	var fetched []kmsg.FetchResponseTopicPartition
	for _, topic := range response.Topics {
		fetched = append(fetched, topic.Partitions...)
	}
	return fetched
}

func fromTheStart(partitions int32) map[int32]int64 {
	offsets := map[int32]int64{}
	for partition := range partitions {
		offsets[partition] = 0
	}
	return offsets
}

func TestSessionReportsOnlyNewsAndTakesTurns(t *testing.T) {
	t.Parallel()
	const partitions, busy = 50, 5
	broker := harness.Start(t)
	broker.CreateTopic("t", partitions)
	s := &session{t: t, conn: harness.Dial(t, broker.Addr)}
	if first, second := s.fetch(1, fromTheStart(partitions)), s.fetch(1, nil); len(first) != partitions || len(second) != 0 {
		t.Fatalf("an idle session's replies name %d and %d partitions, want %d and 0", len(first), len(second), partitions)
	}
	producer := broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for i := range int32(3 * busy) {
		harness.Must(t, producer.ProduceSync(harness.Context(t), &kgo.Record{Topic: "t", Partition: i % busy}).FirstErr())
	}
	offsets, moved := fromTheStart(busy), map[int32]int64{}
	for round := range int64(3) {
		for range busy {
			fetched := s.fetch(1, moved)
			clear(moved)
			for _, f := range fetched {
				if len(f.RecordBatches) > 0 {
					offsets[f.Partition]++
					moved[f.Partition] = offsets[f.Partition]
				}
			}
		}
		for _, offset := range offsets {
			if offset != round+1 {
				t.Fatalf("after %d turns each, the partitions are at %v", round+1, offsets)
			}
		}
	}
}

func TestSessionsPastTheBoundAreRefusedUntilOneEnds(t *testing.T) {
	t.Parallel()
	const bound, shares = 1 << 20, 1 << 10 // narrow ones, since wide Fetches have a bound of their own
	broker := harness.StartWith(t, harness.Options{Plain: true})
	open := func(partitions int32) *session {
		s := &session{t: t, conn: harness.Dial(t, broker.Addr)}
		if fetched := s.fetch(1, fromTheStart(partitions)); len(fetched) != int(partitions) {
			t.Fatalf("the reply names %d partitions, want %d", len(fetched), partitions)
		}
		return s
	}
	var last *session
	for range shares {
		if last = open(bound / shares); last.id == 0 {
			t.Fatal("a session within the bound was refused")
		}
	}
	if open(1).id != 0 {
		t.Fatal("a session past the bound was opened")
	}
	harness.Must(t, last.conn.Close())
	harness.Eventually(t, "a session opens", func() bool { return open(1).id != 0 })
}

// The held partitions change in no way that the consumer is told of, so it never names them again.
func TestSessionIsGivenHeldRecordsAfterTheCommit(t *testing.T) {
	t.Parallel()
	const keys = 100
	broker, ctx := harness.Start(t), harness.Context(t)
	broker.CreateTopic("t", 2, "partitioner=murmur2")
	produce := func() {
		var records []*kgo.Record
		for key := range keys {
			records = append(records, &kgo.Record{Topic: "t", Key: fmt.Append(nil, key)})
		}
		harness.Must(t, broker.Client().ProduceSync(ctx, records...).FirstErr())
	}
	produce()
	grown, err := broker.Kadm().UpdatePartitions(ctx, 5, "t")
	harness.Must(t, err)
	harness.Must(t, grown.Error())
	produce()

	member := broker.Client(kgo.ClientID("raw"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit())
	for read := 0; read < keys; {
		fetches := member.PollFetches(ctx)
		harness.Must(t, fetches.Err())
		read += fetches.NumRecords()
	}
	s := &session{t: t, conn: harness.Dial(t, broker.Addr)}
	if held := s.fetch(1<<20, map[int32]int64{4: 0})[0]; held.HighWatermark == 0 || len(held.RecordBatches) > 0 {
		t.Fatalf("the new partition ends at %d and gave %d bytes, but should be held", held.HighWatermark, len(held.RecordBatches))
	}
	if news := s.fetch(1<<20, nil); len(news) > 0 {
		t.Fatalf("%d partitions have news before the commit", len(news))
	}
	harness.Must(t, member.CommitUncommittedOffsets(ctx))
	harness.Eventually(t, "the session is given the held records", func() bool {
		news := s.fetch(1<<20, nil)
		return len(news) == 1 && len(news[0].RecordBatches) > 0
	})
}

func TestFetchByIDDoesNotReadATopicThatTookTheName(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	conn := harness.Dial(t, broker.Addr)
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.Topics = 17, []kmsg.FetchRequestTopic{{
		TopicID:    harness.Ask[*kmsg.MetadataResponse](t, conn, &kmsg.MetadataRequest{Version: 13}).Topics[0].TopicID,
		Partitions: []kmsg.FetchRequestTopicPartition{kmsg.NewFetchRequestTopicPartition()},
	}}
	outcome := func() error {
		return kerr.ErrorForCode(harness.Ask[*kmsg.FetchResponse](t, conn, request).Topics[0].Partitions[0].ErrorCode)
	}
	harness.Must(t, outcome())
	_, err := broker.Kadm().DeleteTopic(harness.Context(t), "t")
	harness.Must(t, err)
	broker.CreateTopic("t", 1)
	if err := outcome(); !errors.Is(err, kerr.UnknownTopicID) {
		t.Errorf("got %v, want UNKNOWN_TOPIC_ID", err)
	}
}

func TestAllTopicsAreDescribedInBoundedPages(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	for name, partitions := range map[string]int32{"a": 2000, "b": 2500, "c": 1} {
		broker.CreateTopic(name, partitions)
	}
	conn, request := harness.Dial(t, broker.Addr), &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 1 << 30}
	pages := ""
	for more := true; more; {
		page := harness.Ask[*kmsg.DescribeTopicPartitionsResponse](t, conn, request)
		for _, topic := range page.Topics {
			pages += fmt.Sprintf("%s:%d+%d ", *topic.Topic, topic.Partitions[0].Partition, len(topic.Partitions))
		}
		pages += "| "
		request.Cursor, more = (*kmsg.DescribeTopicPartitionsRequestCursor)(page.NextCursor), page.NextCursor != nil
	}
	if want := "a:0+2000 | b:0+2000 | b:2000+500 c:0+1 | "; pages != want {
		t.Errorf("the pages are %q, want %q", pages, want)
	}
}

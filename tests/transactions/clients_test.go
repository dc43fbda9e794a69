package transactions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/tests/harness"
	"weir/tests/harness/order"
)

// stage is one topic on a broker.
type stage struct {
	*harness.Broker
	t     *testing.T
	topic string
}

func newStage(t *testing.T, broker *harness.Broker, topic string, settings ...string) stage {
	t.Helper()
	broker.CreateTopic(topic, 3, settings...)
	return stage{broker, t, topic}
}

// onEachKind runs a test on a plain and on a routed topic, each on a broker of its own.
func onEachKind(t *testing.T, test func(stage), settings ...string) {
	t.Helper()
	for _, partitioner := range []string{"none", "spread"} {
		t.Run(partitioner, func(t *testing.T) {
			t.Parallel()
			test(newStage(t, harness.Start(t), "orders", append([]string{"partitioner=" + partitioner}, settings...)...))
		})
	}
}

func (s stage) producer(id string, opts ...kgo.Opt) *kgo.Client {
	return s.Client(append(opts, kgo.TransactionalID(id), kgo.DefaultProduceTopic(s.topic), kgo.MetadataMinAge(10*time.Millisecond))...)
}

// batchSize is how many records send produces. Their keys reach every partition.
const batchSize = 20

func send(t *testing.T, client *kgo.Client, value string) error {
	t.Helper()
	var records []*kgo.Record
	for _, key := range order.Keys("k", batchSize) {
		records = append(records, kgo.KeyStringRecord(key, value))
	}
	return client.ProduceSync(harness.Context(t), records...).FirstErr()
}

func (s stage) begin(client *kgo.Client, value string) {
	s.t.Helper()
	harness.Must(s.t, client.BeginTransaction())
	harness.Must(s.t, send(s.t, client, value))
}

func (s stage) end(client *kgo.Client, outcome kgo.TransactionEndTry) {
	s.t.Helper()
	harness.Must(s.t, client.EndTransaction(harness.Context(s.t), outcome))
}

// unstable returns how many offsets lie between the last stable offsets and the ends.
func (s stage) unstable() (count int64) {
	s.t.Helper()
	stable, err := s.Kadm().ListCommittedOffsets(harness.Context(s.t), s.topic)
	harness.Must(s.t, errors.Join(err, stable.Error()))
	_, ends := s.Bounds(s.topic)
	for partition, end := range ends {
		count += end - stable[s.topic][int32(partition)].Offset
	}
	return count
}

// expect reads what is committed, up to the markers of a transaction that it adds, and compares the values.
func (s stage) expect(values ...string) {
	s.t.Helper()
	last, closer := fmt.Sprint("last ", time.Now().UnixNano()), s.producer("closer")
	s.begin(closer, last)
	s.end(closer, kgo.TryCommit)
	reader := s.Client(kgo.ConsumeTopics(s.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxPartitionBytes(300))
	defer reader.Close()
	byKey := map[string][]string{}
	for ctx, left := harness.Context(s.t), batchSize; left > 0; {
		fetches := reader.PollFetches(ctx)
		harness.Must(s.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if value := string(record.Value); value == last {
				left--
			} else if !strings.HasPrefix(value, "last ") {
				byKey[string(record.Key)] = append(byKey[string(record.Key)], value)
			}
		}
	}
	for _, key := range order.Keys("k", batchSize) {
		if !slices.Equal(byKey[key], values) {
			s.t.Fatalf("key %s has %q, want %q", key, byKey[key], values)
		}
	}
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(s stage) {
		slow, quick := s.producer("slow"), s.producer("quick")
		s.begin(slow, "slow, aborted")
		for i, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
			s.begin(quick, fmt.Sprint("quick ", i))
			s.end(quick, outcome)
		}
		equal(s.t, "unstable offsets behind the open transaction", s.unstable(), 4*batchSize+3*3)
		s.end(slow, kgo.TryAbort)
		equal(s.t, "unstable offsets once it has ended", s.unstable(), 0)
		s.expect("quick 0", "quick 2")
		s.Restart()
		s.expect("quick 0", "quick 2")
	})
}

func TestATransactionTimesOut(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(s stage) {
		late := s.producer("late", kgo.TransactionTimeout(time.Second))
		harness.Must(s.t, late.BeginTransaction())
		sendErr := send(s.t, late, "late") // on a slow machine, this is too late already
		harness.Eventually(s.t, "the abort", func() bool { return s.unstable() == 0 })
		if err := late.EndTransaction(harness.Context(s.t), kgo.TryCommit); sendErr == nil && !errors.Is(err, kerr.ProducerFenced) {
			s.t.Errorf("committing after the timeout: %v", err)
		}
		s.expect()
	})
}

func TestANewProducerFencesTheOld(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(s stage) {
		old, heir := s.producer("shared"), s.producer("shared")
		s.begin(old, "old")
		s.begin(heir, "heir")
		if err := send(s.t, old, "zombie"); !errors.Is(err, kerr.InvalidProducerEpoch) {
			s.t.Errorf("producing when fenced: %v", err)
		}
		s.end(heir, kgo.TryCommit)
		s.expect("heir")
	})
}

func TestAnOpenTransactionOutlastsAKill(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(s stage) {
		client := s.producer("survivor")
		s.begin(client, "aborted")
		s.end(client, kgo.TryAbort)
		s.begin(client, "before")
		s.Kill()
		s.Restart()
		equal(s.t, "unstable offsets", s.unstable(), batchSize)
		harness.Must(s.t, send(s.t, client, "after"))
		s.end(client, kgo.TryCommit)
		s.expect("before", "after")
	})
}

func TestAKillAbortsWhatMayNotBeSynced(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(s stage) {
		client := s.producer("unsynced")
		s.begin(client, "doubtful")
		s.Kill()
		s.Restart()
		equal(s.t, "unstable offsets", s.unstable(), 0)
		if err := client.EndTransaction(harness.Context(s.t), kgo.TryCommit); !errors.Is(err, kerr.UnknownProducerID) {
			s.t.Errorf("committing after the kill: %v", err)
		}
		s.end(client, kgo.TryAbort)
		s.begin(client, "again")
		s.end(client, kgo.TryCommit)
		s.expect("again")
	}, "flush.policy=os")
}

func TestOffsetsCommitWithTheirTransaction(t *testing.T) {
	t.Parallel()
	onEachKind(t, func(out stage) {
		t, in := out.t, newStage(out.t, out.Broker, "input")
		harness.Must(t, send(t, in.Client(kgo.DefaultProduceTopic(in.topic)), "copied"))
		session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(out.Addr), kgo.TransactionalID("copier"), kgo.ConsumerGroup("copiers"),
			kgo.ConsumeTopics(in.topic), kgo.DefaultProduceTopic(out.topic), kgo.FetchMaxWait(100*time.Millisecond))
		harness.Must(t, err)
		defer session.Close()
		ctx := harness.Context(t)
		for _, outcome := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
			harness.Must(t, session.Begin())
			for copied := 0; copied < batchSize; {
				fetches := session.PollFetches(ctx)
				harness.Must(t, fetches.Err())
				for record := range fetches.RecordsAll() {
					harness.Must(t, session.ProduceSync(ctx, kgo.KeySliceRecord(record.Key, record.Value)).FirstErr())
					copied++
				}
			}
			committed, err := session.End(ctx, outcome)
			harness.Must(t, err)
			equal(t, "committed", committed, bool(outcome))
		}
		offsets, err := out.Kadm().FetchOffsets(ctx, "copiers")
		harness.Must(t, err)
		var total int64
		for _, o := range offsets.Sorted() {
			total += o.At
		}
		equal(t, "the sum of the group's offsets", total, batchSize)
		out.expect("copied")
	})
}

func TestRetentionStopsAtAnOpenTransaction(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t, "--config", harness.ConfigFile(t, "[broker]", "\"log.retention.check.interval.ms\" = 20"))
	s, witness := newStage(t, broker, "short", "retention.ms=1"), newStage(t, broker, "witness", "retention.ms=1")
	client := s.producer("keeper")
	s.begin(client, "kept")
	emptied := func(s stage) func() bool {
		return func() bool { return slices.Equal(s.Bounds(s.topic)) }
	}
	for range 2 {
		harness.Must(t, send(t, witness.Client(kgo.DefaultProduceTopic(witness.topic)), "gone"))
		harness.Eventually(t, "retention to run", emptied(witness))
	}
	equal(t, "unstable offsets", s.unstable(), batchSize)
	s.end(client, kgo.TryAbort)
	harness.Eventually(t, "retention to pass the ended transaction", emptied(s))
}

func TestAnIdleTransactionalIDExpires(t *testing.T) {
	t.Parallel()
	config := harness.ConfigFile(t, "[broker]", "\"log.retention.check.interval.ms\" = 20\n\"transactional.id.expiration.ms\" = 1000")
	s := newStage(t, harness.Start(t, "--config", config), "busy")
	busy := asker{t: t, name: s.topic, to: dial(s.Endpoint, kversion.V3_0_0())}
	harness.Eventually(t, "a transaction to begin before its id expires", func() bool { return busy.add(busy.start(), 0) == nil })
	_, _, err := s.producer("idle").ProducerID(harness.Context(t))
	harness.Must(t, err)
	admin := s.Kadm()
	harness.Eventually(t, "only the id with an open transaction to be left", func() bool {
		listed, err := admin.ListTransactions(harness.Context(t), nil, nil)
		harness.Must(t, err)
		return slices.Equal(listed.TransactionalIDs(), []string{"busy"})
	})
}

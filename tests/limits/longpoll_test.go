package limits

import (
	"testing"
	"testing/synctest"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/tests/harness"
)

type earlyReplier struct{ replied, dozed, roused bool }

func (e *earlyReplier) ReplyEarly() bool     { e.replied = true; return true }
func (e *earlyReplier) Doze(<-chan struct{}) { e.dozed = true }
func (e *earlyReplier) Rouse()               { e.roused = true }

func TestAProducerAnswersAWaitingFetchOnlyIfThatIsLittleWork(t *testing.T) {
	for name, test := range map[string]struct {
		partitions          int32
		backlog, valueBytes int
		byProducer          bool
	}{
		"caught up":       {partitions: 2, byProducer: true},
		"with a backlog":  {partitions: 2, backlog: 1},
		"many partitions": {partitions: 100},
		"a large batch":   {partitions: 2, valueBytes: 100_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := openCore(t, catalog.DefaultLimits(), broker.Tuning{})
			c.create("t", test.partitions, nil)
			send := func(partition int32) (bytes int64) {
				var builder batch.Builder
				builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
				builder.Add(c.clock.Now().UnixMilli(), batch.AppendBody(nil, nil, make([]byte, test.valueBytes), nil))
				records := builder.Finish()
				harness.Must(t, c.send("t", partition, records))
				return int64(len(records))
			}
			early, wanted := new(earlyReplier), make([]broker.FetchPartition, test.partitions)
			request := &broker.FetchRequest{
				MaxWait: time.Minute, MinBytes: 1, MaxBytes: 1 << 20, Early: early,
				Topics: []broker.FetchTopic{{Name: "t", Partitions: wanted}},
			}
			for i := range wanted {
				wanted[i] = broker.FetchPartition{Partition: int32(i), MaxBytes: 1 << 20, LeaderEpoch: -1}
			}
			for range test.backlog {
				request.MinBytes += int32(send(1))
			}
			go c.Fetch(t.Context(), c.Connect("consumer"), request)
			synctest.Wait()
			sent := send(0)
			synctest.Wait()
			if got := wanted[0].Records.Length; got != sent || early.replied != test.byProducer {
				t.Errorf("%s: the Fetch has %d of %d bytes; answered by the producer: %v", name, got, sent, early.replied)
			}
			wanted[0].Offset++
			go c.Fetch(t.Context(), c.Connect("consumer"), request)
			synctest.Wait()
			send(0)
			synctest.Wait()
			if early.dozed != test.byProducer || (early.dozed && early.roused) {
				t.Errorf("%s: in the next Fetch, the connection's goroutine dozed: %v, and was roused: %v", name, early.dozed, early.roused)
			}
		})
	}
}

package tests

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

// produceBare sends one record to partition 0, and returns the connection's error or the partition's.
func produceBare(conn *raw.Conn, topic string) error {
	response, err := conn.Ask(wireProduce(topic, 0, wireBatch(1, make([]byte, 1000))))
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode)
}

func TestSIGTERMAnswersEveryProduceThatItStores(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("busy", 1)
	var acknowledged atomic.Int64
	for range 3 {
		var producers sync.WaitGroup
		enough := acknowledged.Load() + 100
		for range 16 {
			conn := harness.Dial(t, broker.Addr)
			producers.Go(func() {
				for produceBare(conn, "busy") == nil {
					acknowledged.Add(1)
				}
			})
		}
		harness.Eventually(t, "a steady load", func() bool { return acknowledged.Load() >= enough })
		broker.Stop()
		producers.Wait()
		broker.Restart()
		ends, err := broker.Kadm().ListEndOffsets(harness.Context(t), "busy")
		harness.Must(t, err)
		if stored := ends["busy"][0].Offset; stored != acknowledged.Load() {
			t.Fatalf("%d records are stored, and %d were acknowledged", stored, acknowledged.Load())
		}
	}
}

func TestSIGTERMAnswersAWaitingJoin(t *testing.T) {
	t.Parallel()
	broker := startConfigured(t, "[broker]\ngroup.initial.rebalance.delay.ms = '1h'")
	conn, answered := harness.Dial(t, broker.Addr), make(chan error)
	go func() {
		response, err := conn.Ask(&kmsg.JoinGroupRequest{
			Version: 3, Group: "waiting", SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 3_600_000,
			ProtocolType: "connect", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "any"}},
		})
		if err == nil {
			err = kerr.ErrorForCode(response.(*kmsg.JoinGroupResponse).ErrorCode)
		}
		answered <- err
	}()
	admin := broker.Kadm()
	harness.Eventually(t, "the join to wait", func() bool {
		groups, err := admin.DescribeGroups(harness.Context(t), "waiting")
		return err == nil && len(groups["waiting"].Members) == 1
	})
	broker.Stop()
	if err := <-answered; !kerr.IsRetriable(err) {
		t.Errorf("the join got %v; want an error code that makes a client try again", err)
	}
}

//go:build memorycap

package limits

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/tests/harness"
	"weir/tests/harness/proc"
	"weir/tests/harness/raw"
)

// The caps are those of docs/limits.md.
const ordinaryCap, oneLimitCap, everyLimitCap = 512, 2048, 4096

// trial is a broker on its defaults, with the topics "t", "routed" and "wide".
type trial struct {
	*testing.T
	*proc.Server
}

const widePartitions = 2000

// These fill a limit on what the broker keeps, until it refuses.
var fills = map[string]func(trial){
	"partitions": trial.fillPartitions, "lanes": trial.fillLanes, "transactions": trial.fillTransactions, "groups": trial.fillOffsets,
}

// These pass a limit on what is in flight.
var floods = map[string]func(trial){
	"overload": trial.overload, "largest requests": trial.sendLargest, "bombs": trial.sendBombs, "largest batches": trial.sendAndSearchLargest,
	"consumers that do not read": trial.fetchWithoutReading, "connections": trial.connectMany,
}

func TestUnderACap(t *testing.T) {
	each := map[string]func(trial){"members": trial.fillMembers, "subscriptions": trial.fillSubscriptions}
	maps.Copy(each, fills)
	maps.Copy(each, floods)
	try(t, "ordinary overload", ordinaryCap, trial.overload)
	for _, name := range slices.Sorted(maps.Keys(each)) {
		try(t, name, oneLimitCap, each[name])
	}
	try(t, "every limit", everyLimitCap, func(tr trial) {
		for _, name := range slices.Sorted(maps.Keys(fills)) {
			fills[name](tr)
		}
		tr.atOnce(floods)
	})
}

// try wants the broker to live through the work, and to start again under the same cap with all that it kept.
func try(t *testing.T, name string, capMiB int, work func(trial)) {
	t.Run(name, func(t *testing.T) {
		tr := trial{t, startCapped(t, cmp.Or(*capOverride, capMiB))}
		at := harness.At(t, tr.Addr)
		at.CreateTopic("t", 8, "max.message.bytes=100MiB")
		at.CreateTopic("routed", 8, "max.message.bytes=100MiB", "partitioner=spread")
		at.CreateTopic("wide", widePartitions)
		work(tr)
		peak := peakMiB(t, tr.PID())
		harness.Must(t, tr.Stop())
		harness.Must(t, tr.Start(t.Context()))
		wantCode(t, produceCode(t, harness.Dial(t, tr.Addr), produce("t", zeros(batch.None, -1, 1, 1))), nil)
		t.Logf("the peak was %d MiB, and %d MiB after a restart", peak, peakMiB(t, tr.PID()))
	})
}

func (tr trial) atOnce(works map[string]func(trial)) {
	done := make(chan struct{})
	for name, work := range works {
		go func() {
			defer func() { done <- struct{}{} }()
			tr.Run(name, func(t *testing.T) { work(trial{t, tr.Server}) })
		}()
	}
	for range works {
		<-done
	}
}

// untilRefused sends ever new requests until one gets POLICY_VIOLATION.
func (tr trial) untilRefused(send func(conn *raw.Conn, n int) int16) {
	conn := harness.Dial(tr.T, tr.Addr)
	for n := range 1_000_000 {
		if code := send(conn, n); code != 0 {
			wantCode(tr.T, code, kerr.PolicyViolation)
			return
		}
	}
	tr.Fatal("nothing was refused")
}

func (tr trial) fillPartitions() {
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		topic := kmsg.CreateTopicsRequestTopic{Topic: fmt.Sprint("filler-", n), NumPartitions: 10_000, ReplicationFactor: 1}
		return harness.Ask[*kmsg.CreateTopicsResponse](tr.T, conn, &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{topic}}).Topics[0].ErrorCode
	})
}

func (tr trial) fillLanes() {
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		return produceCode(tr.T, conn, produce("wide", slices.Repeat([][]byte{zeros(batch.None, int64(1<<40+n), 1, 1)}, widePartitions)...))
	})
}

var metadata = strings.Repeat("m", 4000)

func (tr trial) fillOffsets() {
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		topic := kmsg.OffsetCommitRequestTopic{Topic: "wide"}
		for partition := range int32(widePartitions) {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, Metadata: &metadata})
		}
		request := &kmsg.OffsetCommitRequest{Version: 7, Group: fmt.Sprint("g", n), Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{topic}}
		return harness.Ask[*kmsg.OffsetCommitResponse](tr.T, conn, request).Topics[0].Partitions[0].ErrorCode
	})
}

func (tr trial) fillMembers() {
	bulk := make([]byte, 7<<20)
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		id := fmt.Sprint("g", n)
		joined := harness.Ask[*kmsg.JoinGroupResponse](tr.T, conn, &kmsg.JoinGroupRequest{
			Version: 3, Group: id, SessionTimeoutMillis: 600_000, RebalanceTimeoutMillis: 600_000, ProtocolType: "p",
			Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: bulk}},
		})
		return cmp.Or(joined.ErrorCode, harness.Ask[*kmsg.SyncGroupResponse](tr.T, conn, &kmsg.SyncGroupRequest{
			Group: id, Generation: joined.Generation, MemberID: joined.MemberID,
			GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: bulk}},
		}).ErrorCode)
	})
}

func (tr trial) fillSubscriptions() {
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		topics := []string{"wide"}
		for i := range 10_000 {
			topics = append(topics, fmt.Sprint(n, "-", i))
		}
		return harness.Ask[*kmsg.ConsumerGroupHeartbeatResponse](tr.T, conn, &kmsg.ConsumerGroupHeartbeatRequest{
			Group: fmt.Sprint("g", n), MemberID: "m", SubscribedTopicNames: topics, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}).ErrorCode
	})
}

func (tr trial) fillTransactions() {
	tr.untilRefused(func(conn *raw.Conn, n int) int16 {
		id := fmt.Sprint(n, strings.Repeat("x", 32_000))
		return harness.Ask[*kmsg.InitProducerIDResponse](tr.T, conn, &kmsg.InitProducerIDRequest{TransactionalID: &id, TransactionTimeoutMillis: 1000}).ErrorCode
	})
}

// flood has clients each send a request many times without waiting, and wants one outcome of all.
func (tr trial) flood(clients, times int, request *kmsg.ProduceRequest, want error) {
	frame := kmsg.NewRequestFormatter().AppendRequest(nil, request, 0)
	outcomes := make(chan error, clients*times)
	for range clients {
		conn := harness.Dial(tr.T, tr.Addr)
		go func() {
			for range times {
				_, _ = conn.Write(frame) // the reader reports a failure
			}
		}()
		go func() {
			for range times {
				reply, err := conn.Receive(request)
				if err == nil {
					err = kerr.ErrorForCode(reply.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode)
				}
				outcomes <- err
			}
		}()
	}
	for range clients * times {
		if got := <-outcomes; got != want { //nolint:errorlint // both are kerr's own values
			tr.Fatalf("got %v, want %v", got, want)
		}
	}
}

func (tr trial) overload() {
	tr.flood(200, 5, produce("t", slices.Repeat([][]byte{zeros(batch.None, -1, 120, 1000)}, 8)...), nil)
}

func (tr trial) sendLargest() { tr.flood(8, 1, produce("t", zeros(batch.None, -1, 1, 99<<20)), nil) }

func (tr trial) sendBombs() {
	bomb := rewritten(zeros(batch.Gzip, -1, 1, 1<<20), func(b *kmsg.RecordBatch) { b.Records = bytes.Repeat(b.Records, 257) })
	tr.flood(16, 1, produce("t", bomb), kerr.MessageTooLarge)
}

func (tr trial) sendAndSearchLargest() {
	since := time.Now().UnixMilli()
	largest := zeros(batch.Zstd, -1, 2_000_000, 120)
	tr.flood(4, 1, produce("routed", largest), nil)
	tr.flood(1, 1, produce("wide", zeros(batch.Zstd, -1, 250, 1<<20)), nil)
	search := kmsg.ListOffsetsRequestTopic{Topic: "wide", Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Timestamp: since}}}
	for _, reply := range together(tr.T, tr.Addr, 16, &kmsg.ListOffsetsRequest{Version: 1, Topics: []kmsg.ListOffsetsRequestTopic{search}}) {
		wantCode(tr.T, reply.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0].ErrorCode, nil)
	}
}

func (tr trial) fetchWithoutReading() {
	tr.flood(1, 1, produce("wide", slices.Repeat([][]byte{zeros(batch.None, -1, 1, 3<<10)}, widePartitions)...), nil)
	for range 200 {
		conn := harness.Dial(tr.T, tr.Addr)
		harness.Must(tr.T, conn.Send(fetch("wide", widePartitions)))
		_, err := conn.Read(make([]byte, 1))
		harness.Must(tr.T, err)
	}
}

func (tr trial) connectMany() {
	for range 10_000 {
		harness.Ask[*kmsg.ApiVersionsResponse](tr.T, harness.Dial(tr.T, tr.Addr), &kmsg.ApiVersionsRequest{})
	}
}

package transactions

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/core/txn"
	"weir/tests/harness"
)

// asker sends single requests about one transactional id, and about a topic and a group of the same name.
type asker struct {
	t    *testing.T
	name string
	to   *kgo.Broker
	// passing are the codes after which it asks again.
	passing []int16
}

// dial speaks the versions of a Kafka release that has only old-style transactions.
func dial(endpoint harness.Endpoint, release *kversion.Versions) *kgo.Broker {
	return endpoint.Client(kgo.MaxVersions(release)).SeedBrokers()[0]
}

func ask[Response kmsg.Response](a asker, request kmsg.Request, code func(Response) int16) (response Response, err error) {
	a.t.Helper()
	harness.Eventually(a.t, "a lasting answer", func() bool {
		answer, err := a.to.Request(harness.Context(a.t), request)
		harness.Must(a.t, err)
		response, _ = answer.(Response)
		return !slices.Contains(a.passing, code(response))
	})
	return response, kerr.ErrorForCode(code(response))
}

func (a asker) want(what string, got, want error) {
	a.t.Helper()
	if !errors.Is(got, want) {
		a.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (a asker) init(as txn.Producer, timeoutMillis int32) (txn.Producer, error) {
	request := &kmsg.InitProducerIDRequest{TransactionalID: &a.name, TransactionTimeoutMillis: timeoutMillis, ProducerID: as.ID, ProducerEpoch: as.Epoch}
	r, err := ask(a, request, func(r *kmsg.InitProducerIDResponse) int16 { return r.ErrorCode })
	return txn.Producer{ID: r.ProducerID, Epoch: r.ProducerEpoch}, err
}

func (a asker) start() txn.Producer {
	a.t.Helper()
	p, err := a.init(txn.NoProducer, 600_000)
	harness.Must(a.t, err)
	return p
}

// add returns the error of the first of the partitions.
func (a asker) add(p txn.Producer, partitions ...int32) error {
	request := &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: a.name, ProducerID: p.ID, ProducerEpoch: p.Epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: a.name, Partitions: partitions}},
	}
	_, err := ask(a, request, func(r *kmsg.AddPartitionsToTxnResponse) int16 {
		answers := r.Topics[0].Partitions
		return answers[slices.IndexFunc(answers, func(p kmsg.AddPartitionsToTxnResponseTopicPartition) bool { return p.Partition == partitions[0] })].ErrorCode
	})
	return err
}

func (a asker) produce(p txn.Producer, partition, sequence int32) error {
	request := &kmsg.ProduceRequest{TransactionID: &a.name, Acks: -1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: a.name, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: sentBatch(p, sequence, "k", "v", time.Now())}},
	}}}
	_, err := ask(a, request, func(r *kmsg.ProduceResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode })
	return err
}

func (a asker) end(p txn.Producer, commit bool) error {
	request := &kmsg.EndTxnRequest{TransactionalID: a.name, ProducerID: p.ID, ProducerEpoch: p.Epoch, Commit: commit}
	_, err := ask(a, request, func(r *kmsg.EndTxnResponse) int16 { return r.ErrorCode })
	return err
}

func (a asker) addGroup(p txn.Producer) error {
	request := &kmsg.AddOffsetsToTxnRequest{TransactionalID: a.name, ProducerID: p.ID, ProducerEpoch: p.Epoch, Group: a.name}
	_, err := ask(a, request, func(r *kmsg.AddOffsetsToTxnResponse) int16 { return r.ErrorCode })
	return err
}

func (a asker) stage(p txn.Producer, member string, generation, partition int32, offset int64) error {
	request := &kmsg.TxnOffsetCommitRequest{
		TransactionalID: a.name, Group: a.name, ProducerID: p.ID, ProducerEpoch: p.Epoch, MemberID: member, Generation: generation,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{
			Topic: a.name, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: partition, Offset: offset, LeaderEpoch: -1}},
		}},
	}
	_, err := ask(a, request, func(r *kmsg.TxnOffsetCommitResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode })
	return err
}

func (a asker) offset(stable bool) (int64, error) {
	request := &kmsg.OffsetFetchRequest{RequireStable: stable, Groups: []kmsg.OffsetFetchRequestGroup{{
		Group: a.name, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: a.name, Partitions: []int32{0}}},
	}}}
	r, err := ask(a, request, func(r *kmsg.OffsetFetchResponse) int16 { return r.Groups[0].Topics[0].Partitions[0].ErrorCode })
	return r.Groups[0].Topics[0].Partitions[0].Offset, err
}

func (a asker) describe() (kmsg.DescribeTransactionsResponseTransactionState, error) {
	request := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{a.name}}
	r, err := ask(a, request, func(r *kmsg.DescribeTransactionsResponse) int16 { return r.TransactionStates[0].ErrorCode })
	return r.TransactionStates[0], err
}

// await returns once the transactional id is in a state. Apache Kafka writes markers after it has answered.
func (a asker) await(state string) {
	a.t.Helper()
	harness.Eventually(a.t, state, func() bool {
		described, _ := a.describe()
		return described.State == state
	})
}

func (a asker) producers(partition int32) ([]kmsg.DescribeProducersResponseTopicPartitionActiveProducer, error) {
	request := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: a.name, Partitions: []int32{partition}}}}
	r, err := ask(a, request, func(r *kmsg.DescribeProducersResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode })
	return r.Topics[0].Partitions[0].ActiveProducers, err
}

func (a asker) abort(p txn.Producer) error {
	request := &kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
		ProducerID: p.ID, ProducerEpoch: p.Epoch, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: a.name, Partitions: []int32{0}}},
	}}}
	_, err := ask(a, request, func(r *kmsg.WriteTxnMarkersResponse) int16 { return r.Markers[0].Topics[0].Partitions[0].ErrorCode })
	return err
}

//go:build compat

package differential

import (
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// transactor is a transactional producer. A copy with a field changed is one that is out of date, or lies.
type transactor struct {
	*pair
	topic     topic
	id, group string
	producer  int64
	epoch     int16
	sequences map[int32]int32
}

// transactionsStory has two producers take turns at steps of their transactions, in any order, right and wrong.
func transactionsStory(p *pair) {
	t := p.createTopic("t", 2)
	var producers []*transactor
	for i := range 2 {
		x := &transactor{pair: p, topic: t, id: p.name(fmt.Sprint("txn", i)), group: p.name(fmt.Sprint("g", i))}
		producers = append(producers, x)
		x.end(*x)
		x.initialize()
		x.commitOffset(p.version(kmsg.OffsetCommit), caller{group: x.group, generation: -1}, t)
	}
	for step := range 96 {
		x := oneOf(p, producers...)
		switch as := x.someSelf(); step % 8 {
		case 0, 2:
			x.addPartition(as)
		case 1, 3, 4:
			x.write(as)
		case 5:
			x.sendOffsets(as)
		case 6:
			x.end(as)
		case 7:
			x.restartOrEnd()
		}
		if p.coin() {
			x.inspect()
		}
	}
	p.abortByHand(t)
}

func (x *transactor) someSelf() transactor {
	other := *x
	switch x.IntN(12) {
	case 0:
		other.epoch = max(other.epoch-1, 0)
	case 1:
		other.id = x.name("unknown")
	}
	return other
}

func (x *transactor) initialize() {
	x.take(x.ask(&kmsg.InitProducerIDRequest{TransactionalID: &x.id, TransactionTimeoutMillis: timeout, ProducerID: -1, ProducerEpoch: -1}))
}

func (x *transactor) take(response kmsg.Response) {
	if given := response.(*kmsg.InitProducerIDResponse); given.ErrorCode == 0 {
		x.producer, x.epoch, x.sequences = given.ProducerID, given.ProducerEpoch, map[int32]int32{}
	}
}

func (x *transactor) restartOrEnd() {
	switch x.IntN(6) {
	case 0:
		x.initialize()
	case 1:
		x.ask(&kmsg.InitProducerIDRequest{
			TransactionalID: new(mostly(x.pair, x.id, "")), TransactionTimeoutMillis: oneOf[int32](x.pair, 0, 1<<30), ProducerID: -1, ProducerEpoch: -1,
		})
	case 2: // it asks for the next epoch, as after an error that it can abort from
		x.end(*x)
		x.take(x.ask(&kmsg.InitProducerIDRequest{TransactionalID: &x.id, TransactionTimeoutMillis: timeout, ProducerID: x.producer, ProducerEpoch: x.epoch}))
	default:
		x.end(*x)
	}
}

func (x *transactor) addPartition(as transactor) {
	x.ask(&kmsg.AddPartitionsToTxnRequest{TransactionalID: as.id, ProducerID: as.producer, ProducerEpoch: as.epoch, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{
		Topic: x.topic.name, Partitions: oneOf(x.pair, []int32{0}, []int32{1}, []int32{0, 1}, []int32{0, 1}, []int32{0, 7}),
	}}})
}

func (x *transactor) write(as transactor) {
	d, partition := x.draft().withCodec(int16(x.IntN(4))), x.Int32N(2)
	d.Attributes |= transactionalBit
	d.ProducerID, d.ProducerEpoch, d.FirstSequence = as.producer, as.epoch, x.sequences[partition]
	request := x.produceRequest(x.topic, partition, d.encode())
	request.TransactionID = &x.id
	if x.produce(request).ErrorCode == 0 {
		x.sequences[partition] += d.NumRecords
	}
}

func (x *transactor) sendOffsets(as transactor) {
	if x.IntN(5) > 0 {
		x.ask(&kmsg.AddOffsetsToTxnRequest{TransactionalID: as.id, ProducerID: as.producer, ProducerEpoch: as.epoch, Group: x.group})
	}
	x.ask(&kmsg.TxnOffsetCommitRequest{
		TransactionalID: x.id, ProducerID: as.producer, ProducerEpoch: as.epoch, Group: x.group, Generation: mostly[int32](x.pair, -1, 4),
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: x.topic.name, TopicID: x.topic.id, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{
			Partition: mostly(x.pair, x.Int32N(2), 7), Offset: x.Int64N(100), LeaderEpoch: -1, Metadata: new("note"),
		}}}},
	})
	x.fetchOffsets(x.group, x.topic)
}

// end waits for the markers, which Kafka writes after its reply.
func (x *transactor) end(as transactor) {
	x.ask(&kmsg.EndTxnRequest{TransactionalID: as.id, ProducerID: as.producer, ProducerEpoch: as.epoch, Commit: x.coin()})
	x.await("the markers are written", &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{x.id}}, func(r kmsg.Response) bool {
		return !strings.HasPrefix(r.(*kmsg.DescribeTransactionsResponse).TransactionStates[0].State, "Prepare")
	})
}

func (x *transactor) inspect() {
	isolation := mostly[int8](x.pair, 1, 0)
	fetch, ends := fetchRequest(x.topic, 0, 0), listOffsetsRequest(x.topic, x.Int32N(2), -1)
	fetch.IsolationLevel, ends.IsolationLevel = isolation, isolation
	x.ask(fetch)
	x.ask(ends)
	x.fetchOffsets(x.group, x.topic)
	x.ask(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{x.id, x.name("unknown")}})
	x.ask(&kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: x.topic.name, Partitions: []int32{0, 1, 7}}}})
	x.ask(&kmsg.ListTransactionsRequest{
		StateFilters: mostly(x.pair, nil, []string{"Ongoing"}, []string{"Empty", "Odd"}), ProducerIDFilters: mostly(x.pair, nil, []int64{x.producer}),
		DurationFilterMillis: -1, TransactionalIDPattern: mostly(x.pair, nil, new(".*txn1"), new("(")),
	})
}

// abortByHand ends a transaction on one partition as kafka-transactions does.
func (p *pair) abortByHand(t topic) {
	x := &transactor{pair: p, topic: t, id: p.name("hanging")}
	x.initialize()
	for range 2 {
		p.ask(&kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{{
			ProducerID: x.producer, ProducerEpoch: x.epoch, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: t.name, Partitions: []int32{7}}},
		}}})
	}
}

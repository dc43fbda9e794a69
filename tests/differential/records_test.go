//go:build compat

package differential

import (
	"bytes"
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/raw"
)

const firstBatchVersion, firstZstdVersion = 3, 7

func (p *pair) produceRequest(t topic, partition int32, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: timeout, Topics: []kmsg.ProduceRequestTopic{{
		Topic: t.name, TopicID: t.id, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: records}},
	}}}
}

// produce sends a request in the next version that carries batches, and returns the first partition's outcome.
func (p *pair) produce(request *kmsg.ProduceRequest) (outcome kmsg.ProduceResponseTopicPartition) {
	p.t.Helper()
	outcome.ErrorCode = -1
	for _, t := range p.askIn(p.versionFrom(kmsg.Produce, firstBatchVersion), request).(*kmsg.ProduceResponse).Topics {
		outcome = t.Partitions[0]
	}
	return outcome
}

// fetchRequest asks for partitions 0, 1, ... from the given offsets, and does not wait.
func fetchRequest(t topic, offsets ...int64) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.Topics = -1, []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id}}
	for partition, offset := range offsets {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = int32(partition), offset, 1<<20
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted)
	}
	return request
}

func listOffsetsRequest(t topic, partition int32, timestamp int64) *kmsg.ListOffsetsRequest {
	return &kmsg.ListOffsetsRequest{ReplicaID: -1, TimeoutMillis: timeout, Topics: []kmsg.ListOffsetsRequestTopic{{
		Topic: t.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Partition: partition, CurrentLeaderEpoch: -1, Timestamp: timestamp}},
	}}}
}

// flaws are ways to send a batch wrongly, or oddly, that both brokers must treat alike.
var flaws = []func(d *draft) []byte{
	func(d *draft) []byte { b := d.encode(); b[len(b)-1]++; return b },
	func(d *draft) []byte { b := d.encode(); return b[:len(b)-3] },
	func(d *draft) []byte { b := d.encode(); binary.BigEndian.PutUint32(b[lengthAt:], 4); return b },
	func(d *draft) []byte { b := d.encode(); b[magicAt] = 3; return b },
	func(d *draft) []byte { return append(d.withCodec(1).encode(), d.encode()...) },
	func(*draft) []byte { return []byte{} },
	func(d *draft) []byte { d.FirstOffset = 5; return d.encode() },
	func(d *draft) []byte { d.LastOffsetDelta++; return d.encode() },
	func(d *draft) []byte { d.NumRecords++; d.LastOffsetDelta++; return d.withCodec(0).encode() },
	func(d *draft) []byte { d.records, d.NumRecords, d.LastOffsetDelta = nil, 0, -1; return d.encode() },
	func(d *draft) []byte { d.Attributes |= controlBit; return d.encode() },
	func(d *draft) []byte { d.ProducerID, d.ProducerEpoch = 1<<40, 0; return d.encode() },
	func(d *draft) []byte { d.MaxTimestamp += 7; return d.encode() },
	func(d *draft) []byte { d.PartitionLeaderEpoch = 9; return d.encode() },
	func(d *draft) []byte { d.FirstTimestamp += 1e9; d.MaxTimestamp += 1e9; return d.encode() },
	func(d *draft) []byte { d.overstated = 1; return d.withCodec(0).encode() },
	func(d *draft) []byte {
		d.records[0].Value = bytes.Repeat([]byte{1}, 5000)
		return d.withCodec(0).encode()
	},
}

// recordsStory writes good and bad batches to a topic, and reads it in every way.
func recordsStory(p *pair) {
	t, stamped := p.createTopic("t", 3, "max.message.bytes=4000"), p.createTopic("stamped", 1, "message.timestamp.type=LogAppendTime")
	ends := map[int32]int64{}
	for step := range 4 * len(flaws) {
		d, partition := p.draft(), mostly(p, p.Int32N(3), 3, -1)
		request := p.produceRequest(t, partition, d.encode())
		switch step % 4 {
		case 0:
			request = p.produceRequest(t, p.Int32N(3), flaws[step/4](d.withCodec(int16(p.IntN(4)))))
		case 1:
			request = p.produceRequest(t, partition, d.withCodec(0).encode())
			request.Acks, request.Topics[0].Topic = mostly[int16](p, 1, 2, -2), mostly(p, t.name, p.missingTopic().name)
		}
		if outcome := p.produce(request); outcome.ErrorCode == 0 {
			ends[outcome.Partition] = outcome.BaseOffset + int64(d.NumRecords)
		}
		p.fetchSomehow(mostly(p, t, t, p.missingTopic()), ends)
		p.lookUpOffsets(mostly(p, t, t, p.missingTopic()))
	}
	for range 3 {
		silent := p.produceRequest(stamped, 0, p.draft().encode())
		silent.Acks = 0
		p.post(p.versionFrom(kmsg.Produce, firstZstdVersion), silent)
		p.produce(p.produceRequest(stamped, 0, p.draft().withCodec(2).encode()))
		p.askIn(12, fetchRequest(stamped, 0))
	}
	p.askIn(12, fetchRequest(t, 0, 0, 0))
}

func (p *pair) fetchSomehow(t topic, ends map[int32]int64) {
	offsets := make([]int64, 1+p.IntN(4))
	for i := range offsets {
		end := ends[int32(i)]
		offsets[i] = mostly(p, p.Int64N(end+1), end, end+1, -1)
	}
	request := fetchRequest(t, offsets...)
	request.IsolationLevel, request.MaxBytes = int8(p.IntN(2)), mostly[int32](p, 1<<20, 0, 1)
	for i := range offsets {
		wanted := &request.Topics[0].Partitions[i]
		wanted.PartitionMaxBytes, wanted.CurrentLeaderEpoch = mostly[int32](p, 1<<20, 1, 700), mostly[int32](p, -1, 0, 0, 1)
	}
	p.ask(request)
}

func (p *pair) lookUpOffsets(t topic) {
	partition, epoch := mostly(p, p.Int32N(3), 3), mostly[int32](p, -1, 0, 0, 1)
	request := listOffsetsRequest(t, partition, oneOf(p, -1-p.Int64N(7), baseTime+p.Int64N(1200), 0))
	wanted := &request.Topics[0]
	request.IsolationLevel, wanted.Partitions[0].CurrentLeaderEpoch = int8(p.IntN(2)), epoch
	if p.IntN(15) == 0 {
		wanted.Partitions = append(wanted.Partitions, wanted.Partitions[0])
	}
	p.ask(request)
	p.ask(&kmsg.OffsetForLeaderEpochRequest{ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic: t.name, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{Partition: partition, CurrentLeaderEpoch: epoch, LeaderEpoch: p.Int32N(3) - 1}},
	}}})
}

// strictnessStory shows each thing that Weir refuses on purpose.
func strictnessStory(p *pair) {
	t := p.createTopic("t", 1)
	keyed := p.draft().withCodec(0)
	keyed.records[0].Key = []byte("k")
	p.produce(p.produceRequest(t, 0, keyed.encode()))
	for version := range int16(firstBatchVersion) {
		p.askForDifference("old-produce", version, p.produceRequest(t, 0, keyed.encode()), "UNSUPPORTED_VERSION", "closed")
	}
	misnumbered, overstated := p.draft().withCodec(0), p.draft().withCodec(1)
	misnumbered.records[0].OffsetDelta, overstated.overstated = 7, 1
	wrongSum := p.draft().withCodec(3).encode()
	wrongSum[len(wrongSum)-1]++
	for _, c := range []struct {
		id      string
		records []byte
	}{
		{"trailing-bytes", append(p.draft().encode(), 1, 2, 3)},
		{"offset-deltas", misnumbered.encode()},
		{"record-lengths", overstated.encode()},
		{"lz4-checksum", raw.Sealed(wrongSum)},
	} {
		p.askForDifference(c.id, p.versionFrom(kmsg.Produce, firstZstdVersion), p.produceRequest(t, 0, c.records), "INVALID_RECORD", "")
	}
	p.askForDifference("s2-blocks", p.versionFrom(kmsg.Produce, firstZstdVersion), p.produceRequest(t, 0, s2Batch()), "INVALID_RECORD", "UNKNOWN_SERVER_ERROR")
	p.askForDifference("keyed-growth", p.version(kmsg.CreatePartitions), &kmsg.CreatePartitionsRequest{
		TimeoutMillis: timeout, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: t.name, Count: 2}},
	}, "POLICY_VIOLATION", "")
}

// sequencesStory has an idempotent producer retry, skip and change its epoch.
func sequencesStory(p *pair) {
	t := p.createTopic("t", 2)
	for range 6 {
		producer := p.ask(&kmsg.InitProducerIDRequest{ProducerID: -1, ProducerEpoch: -1}).(*kmsg.InitProducerIDResponse)
		var sent []*draft
		partition, epoch, sequence := p.Int32N(2), producer.ProducerEpoch, int32(0)
		for range 16 {
			d := p.draft().withCodec(int16(p.IntN(4)))
			d.ProducerID, d.ProducerEpoch, d.FirstSequence = producer.ProducerID, epoch, sequence
			switch choice := p.IntN(10); {
			case choice < 3 && len(sent) > 0:
				p.produce(p.produceRequest(t, partition, oneOf(p, sent...).encode()))
				continue
			case choice == 3:
				d.FirstSequence += 1 + p.Int32N(3)
			case choice == 4:
				d.ProducerEpoch, d.FirstSequence = epoch+1, mostly[int32](p, 0, 1)
			}
			if p.produce(p.produceRequest(t, partition, d.encode())).ErrorCode == 0 {
				sent, epoch, sequence = append(sent, d), d.ProducerEpoch, d.FirstSequence+d.NumRecords
			}
		}
		p.ask(fetchRequest(t, 0, 0))
		p.ask(&kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: t.name, Partitions: []int32{0, 1}}}})
	}
}

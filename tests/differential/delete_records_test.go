//go:build compat

package differential

import "github.com/twmb/franz-go/pkg/kmsg"

// deleteRecordsStory raises the start of a log, also to the middle of a batch, and reads around it.
func deleteRecordsStory(p *pair) {
	t, compacted := p.createTopic("t", 1), p.createTopic("compacted", 1, "cleanup.policy=compact")
	var start int64
	for range 20 {
		d := p.draft().withCodec(int16(p.IntN(4)))
		end := p.produce(p.produceRequest(t, 0, d.encode())).BaseOffset + int64(d.NumRecords)
		p.produce(p.produceRequest(compacted, 0, d.encode()))
		deleted := p.ask(&kmsg.DeleteRecordsRequest{TimeoutMillis: timeout, Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: mostly(p, t, compacted, p.missingTopic()).name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{
				Partition: mostly[int32](p, 0, 0, 7), Offset: mostly(p, start+p.Int64N(end-start+1), -1, -2, 0, end+1),
			}},
		}}}).(*kmsg.DeleteRecordsResponse).Topics[0].Partitions[0]
		if deleted.ErrorCode == 0 {
			start = deleted.LowWatermark
		}
		p.ask(fetchRequest(t, start-p.Int64N(2)))
		p.ask(listOffsetsRequest(t, 0, oneOf(p, -2, -1, 0, baseTime+p.Int64N(1000))))
	}
}

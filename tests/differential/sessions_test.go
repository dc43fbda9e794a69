//go:build compat

package differential

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const firstSessionVersion = 7

// sessionsStory reads through fetch sessions while records arrive. Most replies have room for one batch, so they show
// the order in which the partitions take turns.
func sessionsStory(p *pair) {
	t := p.createTopic("t", 4)
	for range 6 {
		version := p.versionFrom(kmsg.Fetch, firstSessionVersion)
		request := fetchRequest(t, 0, 0, 0, 0, 0)
		wanted := slices.Clone(request.Topics[0].Partitions)
		request.SessionEpoch, request.Topics[0].Partitions = 0, wanted[:3]
		for step := range int32(14) {
			if p.coin() {
				p.askIn(9, p.produceRequest(t, p.Int32N(4), p.draft().withCodec(0).encode()))
			}
			request.MaxBytes = mostly[int32](p, 1, 1<<20)
			response := p.askIn(version, request).(*kmsg.FetchResponse)
			if response.SessionID == 0 {
				break
			}
			request = fetchRequest(t)
			request.SessionID, request.SessionEpoch = response.SessionID, step+1
			p.misuseSession(version, *request)
			request.Topics[0].Partitions = advance(wanted, response)
			if other := p.Int32N(5); len(request.Topics[0].Partitions) < 2 && p.coin() {
				request.Topics[0].Partitions = append(request.Topics[0].Partitions, wanted[other])
			} else if p.coin() {
				request.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: t.name, TopicID: t.id, Partitions: []int32{other}}}
			}
		}
		closing := fetchRequest(t)
		closing.SessionID = request.SessionID
		p.askIn(version, closing)
		p.askIn(version, request)
	}
	request := fetchRequest(t, 0)
	request.SessionEpoch = 0
	request.SessionID, request.SessionEpoch = p.askIn(12, request).(*kmsg.FetchResponse).SessionID, 1
	p.another().askForDifference("session-owner", 12, request, "FETCH_SESSION_ID_NOT_FOUND", "")
}

// advance moves past the records of a reply, and returns the partitions that have moved.
func advance(wanted []kmsg.FetchRequestTopicPartition, response *kmsg.FetchResponse) (moved []kmsg.FetchRequestTopicPartition) {
	for _, t := range response.Topics {
		for _, fetched := range t.Partitions {
			if batches := decodeBatches(fetched.RecordBatches); len(batches) > 0 {
				last := batches[len(batches)-1]
				wanted[fetched.Partition].FetchOffset = last.FirstOffset + int64(last.LastOffsetDelta) + 1
				moved = append(moved, wanted[fetched.Partition])
			}
		}
	}
	return moved
}

func (p *pair) misuseSession(version int16, request kmsg.FetchRequest) {
	switch p.IntN(12) {
	case 0:
		request.SessionEpoch += 2
	case 1:
		request.SessionID = -5
	case 2: // names in place of ids, or the reverse
		version = map[bool]int16{true: 12, false: 13}[version >= 13]
	default:
		return
	}
	p.askIn(version, &request)
}

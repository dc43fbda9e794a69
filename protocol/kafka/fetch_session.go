package kafka

// A fetch session lets a consumer name, and hear of, only the partitions on which something has changed. It saves bytes
// and nothing else: the broker is asked for all of the session's partitions each time, so a partition that was held at
// a handoff is looked at again like any other.
//
// A session belongs to its connection, which has at most one. So it needs no lock and no expiry, and no other client
// can use or evict it. A consumer that reconnects is told that its session is not found, and opens another.

import (
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
)

const (
	// The epochs of a request that names all its partitions. Any other continues a session.
	openingEpoch = 0
	closingEpoch = -1

	// maxSessionPartitions bounds all sessions together. Past it, consumers fetch without a session.
	maxSessionPartitions = 1 << 20
)

// sessionBudget is what all of a server's fetch sessions share.
type sessionBudget struct {
	lastID     atomic.Uint32
	partitions atomic.Int64
}

// fetchSession is a connection's session, if id is not 0.
type fetchSession struct {
	budget    *sessionBudget
	id, epoch int32
	byID      bool
	// order is the order of reading, in which a partition that has given records goes last.
	order   []*sessionPartition
	served  []*sessionPartition // scratch space of rotation
	index   map[sessionKey]*sessionPartition
	charged int64 // to the budget
}

type sessionKey struct {
	topic     topicReference
	partition int32
}

type sessionPartition struct {
	sessionKey
	offset                int64
	maxBytes, leaderEpoch int32
	forgotten             bool
	// told is what the client last heard, if it knows: it does not before the first reply, or after an error.
	told  sessionOffsets
	knows bool
}

type sessionOffsets struct{ highWatermark, lastStable, logStart int64 }

// begin applies a request to the session. If a session is open afterwards, it widens the request to all its partitions.
func (s *fetchSession) begin(call *fetchCall) error {
	switch {
	case !call.incremental():
		if call.sessionEpoch == openingEpoch || call.sessionID == s.id {
			s.close()
		}
		if call.sessionEpoch == closingEpoch {
			return nil
		}
		s.id, s.byID = int32(s.budget.lastID.Add(1)%math.MaxInt32)+1, call.request.ByID
		s.index = map[sessionKey]*sessionPartition{}
	case s.id == 0 || call.sessionID != s.id:
		return kerr.FetchSessionIDNotFound
	case call.sessionEpoch != s.epoch:
		return kerr.InvalidFetchSessionEpoch
	case call.request.ByID != s.byID:
		return kerr.FetchSessionTopicIDError
	}
	s.epoch = s.epoch%math.MaxInt32 + 1
	fits := s.add(call.request.Topics)
	s.forget(call.forgotten)
	switch fits = fits && s.charge(); {
	case !fits && call.incremental():
		s.close()
		return kerr.FetchSessionIDNotFound
	case !fits, call.incremental() && len(s.order) == 0:
		s.close()
	default:
		s.widen(call)
		call.openSession = s.id
	}
	return nil
}

func (s *fetchSession) close() {
	if s.id != 0 {
		s.budget.partitions.Add(-s.charged)
		*s = fetchSession{budget: s.budget}
	}
}

// charge brings the budget up to date, and reports whether the session may go on.
func (s *fetchSession) charge() bool {
	growth := int64(len(s.order)) - s.charged
	s.charged += growth
	return growth == 0 || s.budget.partitions.Add(growth) <= maxSessionPartitions || growth < 0
}

func (s *fetchSession) referTo(topic *broker.FetchTopic) topicReference {
	if s.byID {
		return topicReference{id: topic.ID}
	}
	return topicReference{name: topic.Name}
}

// add gives up on a name too long to be a topic's, which the budget does not allow for.
func (s *fetchSession) add(topics []broker.FetchTopic) bool {
	for i := range topics {
		if len(topics[i].Name) > maxNameBytes {
			return false
		}
		topic := s.referTo(&topics[i])
		for j := range topics[i].Partitions {
			wanted := &topics[i].Partitions[j]
			key := sessionKey{topic, wanted.Partition}
			p := s.index[key]
			if p == nil {
				p = &sessionPartition{sessionKey: key}
				s.index[key], s.order = p, append(s.order, p)
			}
			p.offset, p.maxBytes, p.leaderEpoch = wanted.Offset, wanted.MaxBytes, wanted.LeaderEpoch
		}
	}
	return true
}

func (s *fetchSession) forget(keys []sessionKey) {
	for _, key := range keys {
		if p := s.index[key]; p != nil {
			p.forgotten = true
			delete(s.index, key)
		}
	}
	if len(s.index) < len(s.order) {
		s.order = slices.DeleteFunc(s.order, func(p *sessionPartition) bool { return p.forgotten })
	}
	if s.shrankFrom(cap(s.order)) {
		s.order, s.served, s.index = slices.Clone(s.order), nil, maps.Collect(maps.All(s.index))
	}
}

// shrankFrom reports whether room for so many partitions is far more than the session, or a narrow Fetch, needs.
func (s *fetchSession) shrankFrom(room int) bool { return room > 4*max(len(s.order), narrowFetch) }

// widen makes the request ask for every partition, in order. A topic comes once for each run of its partitions.
func (s *fetchSession) widen(call *fetchCall) {
	topics, from := call.request.Topics[:0], 0
	call.partitions = resized(call.partitions, len(s.order))
	for i, p := range s.order {
		call.partitions[i] = broker.FetchPartition{Partition: p.partition, Offset: p.offset, MaxBytes: p.maxBytes, LeaderEpoch: p.leaderEpoch}
		if until := i + 1; until == len(s.order) || s.order[until].topic != p.topic {
			topics = append(topics, broker.FetchTopic{Name: p.topic.name, ID: p.topic.id, Partitions: call.partitions[from:until]})
			from = until
		}
	}
	call.request.Topics = topics
}

// narrow leaves in a widened request the results that are news. From the second request on, as on Kafka, it sends the
// partitions that gave records to the back.
func (s *fetchSession) narrow(call *fetchCall) {
	request := &call.request
	rest, waiting, topics := s.order, s.order[:0], 0
	for i := range request.Topics {
		topic := &request.Topics[i]
		news := topic.Partitions[:0]
		for j := range topic.Partitions {
			fetched, p := &topic.Partitions[j], rest[j]
			if fetched.Records.Length > 0 && call.incremental() {
				s.served = append(s.served, p)
			} else {
				waiting = append(waiting, p)
			}
			if p.tell(fetched) {
				news = append(news, *fetched)
			}
		}
		rest, topic.Partitions = rest[len(topic.Partitions):], news
		if len(news) > 0 {
			request.Topics[topics] = *topic
			topics++
		}
	}
	copy(s.order[len(waiting):], s.served)
	request.Topics, s.served = request.Topics[:topics], s.served[:0]
}

// tell reports whether the client must hear of a result, and takes it that it will.
func (p *sessionPartition) tell(fetched *broker.FetchPartition) bool {
	offsets := sessionOffsets{fetched.HighWatermark, fetched.LastStable, fetched.LogStart}
	news := fetched.Err != nil || fetched.Records.Length > 0 || !p.knows || p.told != offsets
	p.told, p.knows = offsets, fetched.Err == nil
	return news
}

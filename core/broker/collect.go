package broker

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
	"weir/core/log"
)

// collection is one pass over a FetchRequest.
type collection struct {
	broker      *Broker
	session     *Session
	request     *FetchRequest
	bytes, room int64
	// urgent is set if waiting would bring nothing: there is an error to report, or more than could be read at once.
	urgent bool

	// The topic at hand.
	watchedTopic
	seen *fetchedTopic
}

// collect reads what there is, and reports whether that is enough to answer with.
func (b *Broker) collect(s *Session, r *FetchRequest) bool {
	r.space, r.watched, r.topics = r.space[:0], r.watched[:0], r.topics[:0]
	r.behind, r.membersVersion = false, b.groups.MembersVersion()
	c := collection{broker: b, session: s, request: r, room: int64(min(r.MaxBytes, maxFetchBytes))}
	for i := range r.Topics {
		c.readTopic(&r.Topics[i])
	}
	return c.urgent || c.bytes >= int64(r.MinBytes) || len(r.watched) == 0
}

func (c *collection) find(wanted *FetchTopic) (*topic, error) {
	if !c.request.ByID {
		return c.broker.topicFor(c.session, access.ReadTopic, wanted.Name)
	}
	t, err := c.broker.topicWithIDFor(c.session, access.ReadTopic, wanted.ID)
	if err != nil {
		wanted.Name = ""
		return nil, err
	}
	wanted.Name = t.view.Load().Name
	return t, nil
}

func unknownTopicID(id [16]byte) error {
	return fault.New(kerr.UnknownTopicID, "there is no topic with id %x", id)
}

func (c *collection) readTopic(wanted *FetchTopic) {
	t, topicErr := c.find(wanted)
	grown := false
	if topicErr == nil {
		view := t.view.Load()
		c.seen = c.session.fetchedFrom(t, view)
		grown, c.seen.partitions = c.seen.partitions < view.Partitions && view.router != nil, view.Partitions
		c.broker.noteStarts(c.session, c.seen, t, view, wanted.Partitions)
		c.watchedTopic = watchedTopic{topic: t, view: view, version: t.handoffs.version.Load()}
	}
	for i := range wanted.Partitions {
		f := &wanted.Partitions[i]
		f.Err, f.HighWatermark, f.LastStable, f.LogStart, f.Records, f.Aborted = topicErr, -1, -1, -1, log.Extent{}, nil
		if grown && f.LeaderEpoch < 0 {
			// A client that sends no epoch needs this to look for the new partitions.
			f.Err = fault.New(kerr.NotLeaderForPartition, "topic %s has new partitions: refresh its metadata", wanted.Name)
		}
		if f.Err == nil {
			f.Err = c.read(f)
		}
		c.urgent = c.urgent || f.Err != nil
	}
	if topicErr == nil {
		c.request.topics = append(c.request.topics, c.watchedTopic)
	}
}

func (c *collection) read(f *FetchPartition) error {
	p, err := c.view.partition(f.Partition)
	if err == nil {
		err = c.view.checkEpoch(f.LeaderEpoch)
	}
	if err != nil {
		return err
	}
	// The high watermark comes first, so that every handoff below it is known.
	offsets := p.log.Offsets()
	query := log.Query{From: f.Offset, Until: offsets.Committed, MaxBytes: max(min(int64(f.MaxBytes), c.room), 0), AtLeastOne: c.bytes == 0}
	lastStable := p.lastStable(offsets)
	if c.request.ReadCommitted {
		query.Until = lastStable
	}
	if f.Offset < query.Until && c.topic.handoffs.any.Load() {
		c.stopAtHandoff(f, &query)
	}
	spaceBefore := cap(c.request.space)
	records, aborted, err := p.read(query, c.request.ReadCommitted, &c.request.space)
	c.chargeSpace(spaceBefore)
	if err != nil {
		return err
	}
	f.HighWatermark, f.LastStable, f.LogStart, f.Records, f.Aborted = offsets.Committed, lastStable, offsets.Start, records, aborted
	c.request.watched = append(c.request.watched, watchedLog{log: p.log, seen: offsets.Committed})
	c.request.behind = c.request.behind || f.Offset < offsets.Committed
	if records.Length > 0 {
		c.bytes, c.room = c.bytes+records.Length, c.room-records.Length
		c.urgent = c.urgent || records.Next < query.Until
		c.stopIfNearlyFull()
	}
	return nil
}

// stopIfNearlyFull spares a large reply the search of every other partition for a batch that fits the rest of its
// room. In a replay, each such search would wait for the disk.
func (c *collection) stopIfNearlyFull() {
	const largeBytes, restShare = 4 << 20, 32
	if c.bytes >= max(largeBytes, int64(c.request.MinBytes)) && c.room < c.bytes/restShare {
		c.room = 0
	}
}

// chargeSpace counts a space that has grown large. If all together are too large, the reply takes no more records.
func (c *collection) chargeSpace(before int) {
	r := c.request
	if size := cap(r.space); size > before && size > keptSpaceBytes {
		r.copied, r.charged = &c.broker.copiedBytes, r.charged+int64(size)
		if r.copied.Add(int64(size)) > mostCopiedBytes {
			c.room, c.urgent = 0, true
		}
	}
}

// stopAtHandoff ends a query where the session's groups must stop.
func (c *collection) stopAtHandoff(f *FetchPartition, query *log.Query) {
	c.broker.rematch(c.session, c.seen, c.view.Name)
	c.request.groups = c.broker.groupsOf(c.request.groups[:0], c.session, c.seen, f.Partition)
	if stop := c.broker.stopFor(c.topic, c.request.groups, f, query.Until); stop < query.Until {
		query.Until, c.held = stop, true
	}
}

// noteDelivered remembers what the final pass gives the session, and how long the Fetch took.
func (r *FetchRequest) noteDelivered() {
	b, s := r.broker, r.session
	work := b.clock.Now().Sub(r.began) - r.waited
	watched := r.topics
	for i := range r.Topics {
		if len(watched) == 0 || watched[0].view.Name != r.Topics[i].Name {
			continue // it does not exist
		}
		t := watched[0].topic
		seen, crossed := s.fetched[t], false
		if seen != nil {
			b.meterFetch(s, seen, watched[0], r.Topics[i].Partitions, work, r.waited)
		}
		watched = watched[1:]
		for j := range r.Topics[i].Partitions {
			f := &r.Topics[i].Partitions[j]
			if f.Records.Length == 0 || seen == nil {
				continue
			}
			seen.next[f.Partition] = f.Records.Next
			if t.handoffs.any.Load() && len(seen.owners[f.Partition])+len(seen.former[f.Partition]) == 0 {
				t.mu.Lock()
				crossed = crossed || t.history.Crosses(f.Partition, f.Offset, f.Records.Next)
				t.mu.Unlock()
			}
		}
		if crossed {
			t.handoffs.unmatched.Add(1)
		}
	}
}

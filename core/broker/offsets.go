package broker

import (
	"weir/core/access"
	"weir/core/log"
)

// The timestamps of an OffsetQuery that are no times.
const (
	latestOffset    = -1
	earliestOffset  = -2
	newestTimestamp = -3
	// These three concern tiered storage. Here every record is local.
	earliestLocalOffset  = -4
	latestTieredOffset   = -5
	earliestUploadOffset = -6
)

// OffsetQuery asks for the first offset at or after a time, or for one of Kafka's -1 to -6.
type OffsetQuery struct {
	Topic                  string
	Partition, LeaderEpoch int32
	Timestamp              int64
	ReadCommitted          bool
}

// FoundOffset answers an OffsetQuery. All three are -1 if no record is that recent.
type FoundOffset = log.Found

var nothingFound = FoundOffset{Offset: -1, Timestamp: -1, LeaderEpoch: -1}

// ListOffset finds an offset.
func (b *Broker) ListOffset(s *Session, q OffsetQuery) (FoundOffset, error) {
	if err := s.Authorize(access.DescribeTopic, q.Topic); err != nil {
		return nothingFound, err
	}
	found, err := b.findOffset(q)
	if t, gone := b.topics.named(q.Topic); err == nil && gone == nil {
		t.listings.note(listing{s.Principal, s.ClientID, q.Partition, found.Offset})
	}
	return found, err
}

func (b *Broker) findOffset(q OffsetQuery) (FoundOffset, error) {
	view, p, err := b.leaderOf(q.Topic, q.Partition, q.LeaderEpoch)
	if err != nil {
		return nothingFound, err
	}
	offsets := p.log.Offsets()
	end := offsets.Committed
	if q.ReadCommitted {
		end = p.lastStable(offsets)
	}
	var found FoundOffset
	var ok bool
	switch q.Timestamp {
	case latestOffset:
		return FoundOffset{Offset: end, Timestamp: -1, LeaderEpoch: view.LeaderEpoch}, nil
	case latestTieredOffset, earliestUploadOffset:
		return nothingFound, nil
	case earliestOffset, earliestLocalOffset:
		found = FoundOffset{Offset: offsets.Start, Timestamp: -1}
		if found.LeaderEpoch, ok = p.log.EpochAt(offsets.Start); !ok {
			found.LeaderEpoch = view.LeaderEpoch
		}
		return found, nil
	case newestTimestamp:
		found, ok, err = p.log.Newest(end)
	default:
		found, ok, err = p.log.FirstSince(q.Timestamp, end)
	}
	if !ok {
		return nothingFound, err
	}
	return found, err
}

// EpochEnd returns where a leader epoch's records end, so that a consumer can tell whether it read any that were lost.
func (b *Broker) EpochEnd(s *Session, topic string, partition, currentEpoch, epoch int32) (foundEpoch int32, end int64, err error) {
	if err := s.Authorize(access.DescribeTopic, topic); err != nil {
		return -1, -1, err
	}
	view, p, err := b.leaderOf(topic, partition, currentEpoch)
	if err != nil || epoch < 0 || epoch > view.LeaderEpoch {
		return -1, -1, err
	}
	return epoch, p.log.EpochEnd(epoch), nil
}

func (b *Broker) leaderOf(name string, number, leaderEpoch int32) (*topicView, *partition, error) {
	t, err := b.topics.named(name)
	if err != nil {
		return nil, nil, err
	}
	view := t.view.Load()
	p, err := view.partition(number)
	if err == nil {
		err = view.checkEpoch(leaderEpoch)
	}
	return view, p, err
}

func (b *Broker) partitionExists(topic string, partition int32) bool {
	_, _, err := b.leaderOf(topic, partition, -1)
	return err == nil
}

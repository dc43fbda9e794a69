package broker

import (
	"sync"
	"sync/atomic"
	"time"

	"weir/core/access"
	"weir/core/stats"
)

// PushInterval is how often clients are asked for what only they know. A push counts for three such intervals.
const PushInterval = 15 * time.Second

// meters are the broker's own counters. None is stored.
type meters struct {
	produce stats.Histogram
	refused atomic.Int64
	sampler sampler

	mu sync.Mutex // taken last
	// pushes has each group's latest pushes, by session.
	pushes map[string]map[int64]push
}

type push struct {
	stats.Polls
	at time.Time
}

// topicMeters are a topic's counters.
type topicMeters struct {
	// fetches has a *stats.FetchMeter for each group that has fetched, and still reads the topic.
	fetches  sync.Map
	fetchers fetchers
	// busiest is nil unless records came in the last sampled minute, and the minute before that was sampled too.
	busiest atomic.Pointer[busiestPartition]

	// The sampler alone uses the rest: what it saw last time.
	records int64
	ends    []int64
}

type busiestPartition struct {
	number int32
	share  float64
}

func (m *topicMeters) fetchesOf(group string) *stats.FetchMeter {
	found, _ := m.fetches.Load(group)
	meter, _ := found.(*stats.FetchMeter)
	return meter
}

// meterProduce counts a request that has been answered.
func (b *Broker) meterProduce(r *ProduceRequest) {
	b.meters.produce.Observe(b.clock.Now().Sub(r.began))
	for i := range r.Topics {
		for j := range r.Topics[i].Batches {
			if r.Topics[i].Batches[j].Err != nil {
				b.meters.refused.Add(1)
			}
		}
	}
}

// meterFetch counts a topic's share of a Fetch for the session's group, if that can be told.
func (b *Broker) meterFetch(s *Session, seen *fetchedTopic, w watchedTopic, wanted []FetchPartition, work, waited time.Duration) {
	if len(seen.owners) == 0 {
		return
	}
	if b.identify(s, seen, w, wanted); seen.metered.group == "" {
		return
	}
	meter := w.topic.meters.fetchesOf(seen.metered.group)
	if meter == nil {
		meter = new(stats.FetchMeter)
		if first, taken := w.topic.meters.fetches.LoadOrStore(seen.metered.group, meter); taken {
			meter = first.(*stats.FetchMeter)
		}
	}
	positions, records := meter.Positions(w.view.Partitions), int64(0)
	for i := range wanted {
		if f := &wanted[i]; f.Err == nil {
			next := f.Offset
			if f.Records.Length > 0 {
				next = f.Records.Next
			}
			records += next - f.Offset
			positions.Set(f.Partition, next)
		}
	}
	meter.Count(records, work, waited)
}

// PushPolls keeps what a consumer says of itself, if the group has a member with the session's client id.
func (b *Broker) PushPolls(s *Session, groupID string, polls stats.Polls) {
	if !s.May(access.ReadGroup, groupID) || !b.groups.HasClient(groupID, s.ClientID) {
		return
	}
	m := &b.meters
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.pushes == nil {
		m.pushes = map[string]map[int64]push{}
	}
	if m.pushes[groupID] == nil {
		m.pushes[groupID] = map[int64]push{}
	}
	m.pushes[groupID][s.id] = push{polls, b.clock.Now()}
}

func (p push) stale(now time.Time) bool { return now.Sub(p.at) > 3*PushInterval }

func (m *meters) pollsOf(groupID string, now time.Time) stats.Polls {
	m.mu.Lock()
	defer m.mu.Unlock()
	var fresh []stats.Polls
	for _, p := range m.pushes[groupID] {
		if !p.stale(now) {
			fresh = append(fresh, p.Polls)
		}
	}
	return stats.CombinePolls(fresh)
}

func (m *meters) forgetStalePushes(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for groupID, sessions := range m.pushes {
		for id, p := range sessions {
			if p.stale(now) {
				delete(sessions, id)
			}
		}
		if len(sessions) == 0 {
			delete(m.pushes, groupID)
		}
	}
}

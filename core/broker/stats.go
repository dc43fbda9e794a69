package broker

import (
	"cmp"
	"slices"

	"weir/core/access"
	"weir/core/group"
	"weir/core/log"
	"weir/core/policy"
	"weir/core/stats"
)

// MostMeasured is how many topics, how many groups and how many groups on topics Measurements lists.
const MostMeasured = 1000

// Measurements are the broker's counters at one moment. Those that only rise count from its start.
type Measurements struct {
	Produce                   stats.Latencies
	RefusedBatches, Syncs     int64
	Partitions, MaxPartitions int
	OpenFiles, MaxOpenFiles   int
	Disk                      DataDirectory
	DiskFull                  bool
	Plugins                   []policy.Usage

	// Past MostMeasured, Topics has those that have taken the most records, and the others those with the most lag.
	Topics   []TopicMeasurements
	Groups   []GroupMeasurements
	Readings []ReadingMeasurements
	// These count what is not listed.
	OmittedTopics, OmittedGroups, OmittedReadings int
}

// TopicMeasurements are one topic's counters.
type TopicMeasurements struct {
	Name                                       string
	Partitions                                 int32
	Records, Bytes, UnsyncedBytes, StoredBytes int64
	HeldRecords, LateRecords, UnmatchedFetches int64
	// Skew is the busiest partition's records over the mean's, or nil if there are none.
	Skew *float64

	topic *topic
}

// GroupMeasurements are one group's counters.
type GroupMeasurements struct {
	Name    string
	Members int
	Epoch   int32
	Polls   stats.Polls

	lag int64
}

// ReadingMeasurements are a group's counters on one topic. They have no partitions.
type ReadingMeasurements struct {
	Group string
	stats.Reading
	HeldSeconds float64
}

// Measure reads the counters, but none of a topic or group that the session may not describe.
// Its work grows with the partitions and groups, but its result is bounded.
func (b *Broker) Measure(s *Session) (*Measurements, error) {
	disk, err := b.DataDirectory(s) // which asks for the right to describe the cluster
	if err != nil {
		return nil, err
	}
	m := &Measurements{
		Produce: b.meters.produce.Read(), RefusedBatches: b.meters.refused.Load(), Syncs: b.pipeline.Syncs(),
		MaxPartitions: b.limits.MaxPartitions, OpenFiles: b.store.OpenFiles(), MaxOpenFiles: b.limits.OpenFiles,
		Disk: disk, DiskFull: b.disk.Full(), Plugins: b.modules.host.Usage(),
	}
	b.measureTopics(s, m)
	b.measureGroups(s, m)
	return m, nil
}

// keepHighest cuts a list down to MostMeasured, and returns how many it left out.
func keepHighest[T any](list *[]T, weight func(T) int64) (omitted int) {
	if omitted = len(*list) - MostMeasured; omitted <= 0 {
		return 0
	}
	slices.SortStableFunc(*list, func(a, b T) int { return cmp.Compare(weight(b), weight(a)) })
	*list = (*list)[:MostMeasured]
	return omitted
}

func (b *Broker) measureTopics(s *Session, m *Measurements) {
	for _, t := range b.topics.all() {
		view := t.view.Load()
		if m.Partitions += int(view.Partitions); !s.May(access.DescribeTopic, view.Name) {
			continue
		}
		measured := TopicMeasurements{Name: view.Name, Partitions: view.Partitions, topic: t}
		measured.Bytes, measured.Records = b.pipeline.Appended(&t.stream)
		m.Topics = append(m.Topics, measured)
	}
	m.OmittedTopics = keepHighest(&m.Topics, func(t TopicMeasurements) int64 { return t.Records })
	var segments []log.SegmentInfo
	for i := range m.Topics {
		measured, t := &m.Topics[i], m.Topics[i].topic
		measured.UnsyncedBytes, measured.UnmatchedFetches = b.pipeline.Unsynced(&t.stream).Bytes, t.handoffs.unmatched.Load()
		if busiest := t.busiest(); busiest != nil {
			measured.Skew = new(busiest.share * float64(measured.Partitions))
		}
		t.mu.Lock()
		measured.HeldRecords, _ = t.aligner.Held()
		measured.LateRecords = t.aligner.Late
		t.mu.Unlock()
		for _, p := range t.view.Load().partitions {
			segments = p.log.Segments(segments[:0])
			for _, segment := range segments {
				measured.StoredBytes += segment.Bytes
			}
		}
	}
}

func (b *Broker) measureGroups(s *Session, m *Measurements) {
	for _, summary := range permitted(s, access.DescribeGroup, b.groups.List(), func(g group.Summary) string { return g.ID }) {
		g, err := b.standingOf(summary.ID)
		if err != nil {
			continue // it has just gone
		}
		measured := GroupMeasurements{Name: g.Name, Members: len(g.Members), Epoch: g.Epoch, Polls: g.Polls}
		for _, r := range permitted(s, access.DescribeTopic, g.Topics, func(r stats.Reading) string { return r.Topic }) {
			r.Partitions = furthestBehind(r.Partitions)
			m.Readings, measured.lag = append(m.Readings, ReadingMeasurements{Group: g.Name, Reading: r}), measured.lag+r.Backlog()
		}
		m.Groups = append(m.Groups, measured)
	}
	m.OmittedGroups = keepHighest(&m.Groups, func(g GroupMeasurements) int64 { return g.lag })
	m.OmittedReadings = keepHighest(&m.Readings, func(r ReadingMeasurements) int64 { return r.Backlog() })
	var scanner log.Scanner
	for i := range m.Readings {
		r := &m.Readings[i]
		b.age(&r.Reading, &scanner)
		if r.Partitions = nil; !r.HeldSince.IsZero() {
			r.HeldSeconds = b.clock.Now().Sub(r.HeldSince).Seconds()
		}
	}
}

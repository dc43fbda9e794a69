package broker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
	"weir/core/group"
	"weir/core/route"
	"weir/core/stats"
)

// mostSamples is how many topics, and how many groups on topics, get a sample each minute. It bounds the history.
const mostSamples = 250

// sampler is what the minute's task remembers. Only that task uses it.
type sampler struct {
	last     time.Time
	progress map[stats.Series]stats.Progress
	failing  bool
}

func (b *Broker) startSampling() {
	b.meters.sampler.last = b.clock.Now()
	b.tasks.every(stats.Interval, b.sample)
}

// sample adds the last minute's rates to the history, and forgets the counters of those who have gone.
func (b *Broker) sample() {
	s, now := &b.meters.sampler, b.clock.Now()
	elapsed := max(now.Sub(s.last), stats.Interval)
	samples := slices.Concat(highest(b.sampleTopics(now, elapsed)), highest(b.sampleGroups(now, elapsed)))
	s.last = now
	b.meters.forgetStalePushes(now)
	if b.disk.Full() {
		samples = nil
	}
	err := stats.History{FS: b.fs}.Append(now, samples)
	if err != nil && !s.failing {
		b.logger.Warn("the history of rates cannot be written, so advice on partitions will have a gap", "error", err)
	}
	s.failing = err != nil
}

func highest(samples []stats.Sample) []stats.Sample {
	slices.SortStableFunc(samples, func(a, b stats.Sample) int { return cmp.Compare(b.Rate, a.Rate) })
	return samples[:min(len(samples), mostSamples)]
}

func (b *Broker) sampleTopics(now time.Time, elapsed time.Duration) (samples []stats.Sample) {
	for _, t := range b.topics.all() {
		m, view := &t.meters, t.view.Load()
		readers := b.groups.Readers(view.Name)
		m.fetches.Range(func(id, _ any) bool {
			if _, reads := slices.BinarySearch(readers, id.(string)); !reads {
				m.fetches.Delete(id)
			}
			return true
		})
		_, records := b.pipeline.Appended(&t.stream)
		if records == m.records {
			m.busiest.Store(nil)
			continue
		}
		samples = append(samples, stats.Sample{Series: stats.Produced(t.id), At: now, Rate: float64(records-m.records) / elapsed.Seconds()})
		ends := make([]int64, len(view.partitions))
		for i, p := range view.partitions {
			ends[i] = p.log.Offsets().End
		}
		if m.ends != nil {
			m.busiest.Store(busiestBetween(m.ends, ends))
		}
		m.records, m.ends = records, ends
	}
	return samples
}

// busiestBetween compares two sets of offsets, of which the first may be shorter. It returns nil if none has risen.
func busiestBetween(from, to []int64) *busiestPartition {
	var busiest busiestPartition
	var most, total int64
	for i, records := range to {
		if i < len(from) {
			records -= from[i]
		}
		if total += records; records > most {
			most, busiest.number = records, int32(i)
		}
	}
	if most == 0 {
		return nil
	}
	busiest.share = float64(most) / float64(total)
	return &busiest
}

func (b *Broker) sampleGroups(now time.Time, elapsed time.Duration) (samples []stats.Sample) {
	before, progress := b.meters.sampler.progress, map[stats.Series]stats.Progress{}
	for _, summary := range b.groups.List() {
		if summary.State != group.Stable {
			continue
		}
		g, _ := b.standingOf(summary.ID) // one that has just gone has no topics
		for i := range g.Topics {
			t, err := b.topics.named(g.Topics[i].Topic)
			if err != nil {
				continue
			}
			series := stats.Produced(t.id).ConsumedBy(g.Name)
			progress[series] = stats.ProgressOf(&g, &g.Topics[i])
			if rate, ok := progress[series].RateSince(before[series], elapsed); ok {
				samples = append(samples, stats.Sample{Series: series, At: now, Rate: rate})
			}
		}
	}
	b.meters.sampler.progress = progress
	return samples
}

// AdviseTopic says how many partitions a topic needs if records may wait for delay. A consumerRate of 0 means the
// measured one.
func (b *Broker) AdviseTopic(s *Session, name string, consumerRate float64, delay time.Duration) (stats.Advice, error) {
	if consumerRate < 0 || math.IsNaN(consumerRate) || math.IsInf(consumerRate, 0) || delay < 0 {
		return stats.Advice{}, fault.New(kerr.InvalidRequest, "the consumer rate and the delay must be numbers, and not negative")
	}
	t, err := b.topicFor(s, access.ReadTopic, name) // the advice tells something of the keys
	if err != nil {
		return stats.Advice{}, err
	}
	produced := stats.Produced(t.id)
	history, err := stats.History{FS: b.fs}.Read(b.clock.Now(), produced)
	if err != nil {
		return stats.Advice{}, fault.New(kerr.KafkaStorageError, "cannot read the history of rates: %w", err)
	}
	e := stats.Evidence{Topic: name, Partitions: t.view.Load().Partitions, Produced: history[produced], ConsumerRate: consumerRate, Delay: delay}
	for _, id := range permitted(s, access.DescribeGroup, b.groups.Readers(name), func(id string) string { return id }) {
		standing, _ := b.groups.Standing(id) // one that has just gone has no topics
		for _, on := range standing.Topics {
			if on.Topic == name {
				e.Groups = append(e.Groups, stats.GroupEvidence{Name: id, Consumers: on.Consumers, Consumed: history[produced.ConsumedBy(id)]})
			}
		}
	}
	if err := t.weighKeys(&e); err != nil {
		return stats.Advice{}, err
	}
	return stats.Advise(e), nil
}

// busiest goes by the last minute or, if that tells nothing, by the stored records. It is nil if there are none.
func (t *topic) busiest() *busiestPartition {
	if sampled := t.meters.busiest.Load(); sampled != nil {
		return sampled
	}
	var starts, ends []int64
	for _, p := range t.view.Load().partitions {
		offsets := p.log.Offsets()
		starts, ends = append(starts, offsets.Start), append(ends, offsets.End)
	}
	return busiestBetween(starts, ends)
}

// weighKeys reads the end of the busiest partition, which is where a hot key would be.
func (t *topic) weighKeys(e *stats.Evidence) error {
	busiest := t.busiest()
	if busiest == nil {
		return nil
	}
	view := t.view.Load()
	router := cmp.Or(view.router, &route.Router{})
	hottest, repeating, err := route.RecentKeys(router, view.partitions[busiest.number].log)
	e.HotKeyShare, e.NoNewKeys, e.KeysStay = hottest*busiest.share, repeating, hottest > 0 && (router.KeepsHomes || router.Plugin == "sticky")
	return err
}

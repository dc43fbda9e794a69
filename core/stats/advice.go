package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"
)

// headroom keeps a count that only breaks even from passing for enough, when 1,000 a second is measured as 999.
const headroom = 1.01

// Evidence is all that advice on a topic goes by.
type Evidence struct {
	Topic      string
	Partitions int32
	Produced   []Sample
	Groups     []GroupEvidence
	// ConsumerRate, if positive, stands in for what was measured.
	ConsumerRate float64
	Delay        time.Duration
	// HotKeyShare is the share of the topic's recent records that its commonest key has.
	HotKeyShare float64
	// KeysStay is set if growth moves no known key, and NoNewKeys if recent records only repeat the keys before them.
	KeysStay, NoNewKeys bool
}

// GroupEvidence is a group that reads the topic.
type GroupEvidence struct {
	Name      string
	Consumers int
	Consumed  []Sample
}

// Advice says how many partitions a topic needs. Rates are in records a second. What could not be measured is left out.
type Advice struct {
	Topic      string `json:"topic"`
	Partitions int32  `json:"partitions"`
	// Minutes is in how many minutes of the last week records came.
	Minutes  int       `json:"minutes"`
	PeakRate float64   `json:"peak_rate,omitempty"`
	PeakAt   time.Time `json:"peak_at,omitzero"`
	MeanRate float64   `json:"mean_rate,omitempty"`
	// ConsumerRate is what one consumer gets through. Group is the slowest group, unless the rate was given.
	ConsumerRate float64 `json:"consumer_rate,omitempty"`
	Group        string  `json:"group,omitempty"`
	// NeverLags is the least count that outruns the peak. WithinDelay is the least at which no record waits longer
	// than DelaySeconds.
	NeverLags    int       `json:"never_lags,omitempty"`
	WithinDelay  int       `json:"within_delay,omitempty"`
	DelaySeconds float64   `json:"delay_seconds"`
	Findings     []Finding `json:"findings"`
}

// Advise applies produce rate < consumer rate x partitions.
func Advise(e Evidence) Advice {
	a := Advice{Topic: e.Topic, Partitions: e.Partitions, Minutes: len(e.Produced), DelaySeconds: e.Delay.Seconds(), ConsumerRate: e.ConsumerRate}
	if a.Minutes == 0 {
		a.Findings = found("no-history", "Ask again once producers have run for a minute, or better through a busy day.",
			"No records have been measured on this topic in the last week.")
		return a
	}
	peak := slices.MaxFunc(e.Produced, byRate)
	a.PeakRate, a.PeakAt, a.MeanRate = peak.Rate, peak.At.UTC(), min(meanRate(e.Produced), peak.Rate)
	if e.ConsumerRate <= 0 {
		a.Group, a.ConsumerRate = slowest(e.Groups)
	}
	if a.ConsumerRate == 0 {
		a.Findings = found("no-consumer-rate", "Give --consumer-rate the records a second that one consumer can handle.",
			"A consumer's rate can be measured only while it has a backlog, and none has worked through one for a whole minute.")
		return a
	}
	a.NeverLags = int(min(headroom*a.PeakRate/a.ConsumerRate, math.MaxInt32-1)) + 1
	a.WithinDelay = 1 + sort.Search(a.NeverLags-1, func(i int) bool {
		capacity := float64(i+1) * a.ConsumerRate
		return capacity > headroom*a.MeanRate && longestWait(e.Produced, capacity) <= a.DelaySeconds
	})
	a.Findings = append([]Finding{}, slices.Concat(a.hotKey(e), a.fewConsumers(e), a.stayingKeys(e))...)
	return a
}

func byRate(a, b Sample) int { return cmp.Compare(a.Rate, b.Rate) }

// meanRate counts the idle minutes between the first sample and the last.
func meanRate(samples []Sample) float64 {
	var sum float64
	for _, s := range samples {
		sum += s.Rate
	}
	minutes := int(samples[len(samples)-1].At.Sub(samples[0].At)/Interval) + 1
	return sum / float64(max(minutes, len(samples)))
}

// slowest goes by each group's median, which a stall or a burst does not move.
func slowest(groups []GroupEvidence) (name string, rate float64) {
	for _, g := range groups {
		if len(g.Consumed) == 0 {
			continue
		}
		if median := slices.SortedFunc(slices.Values(g.Consumed), byRate)[(len(g.Consumed)-1)/2].Rate; rate == 0 || median < rate {
			name, rate = g.Name, median
		}
	}
	return name, rate
}

// longestWait replays the samples against a capacity, and returns the most seconds that a record would have waited.
func longestWait(samples []Sample, capacity float64) float64 {
	var backlog, most float64
	last := samples[0].At
	for _, s := range samples {
		idle := max(s.At.Sub(last)-Interval, 0)
		backlog = max(backlog-capacity*idle.Seconds(), 0)
		backlog = max(backlog+(s.Rate-capacity)*Interval.Seconds(), 0)
		most, last = max(most, backlog), s.At
	}
	return most / capacity
}

func (a Advice) hotKey(e Evidence) []Finding {
	rate := e.HotKeyShare * a.PeakRate
	if rate < a.ConsumerRate {
		return nil
	}
	return found("hot-key", "Choose a finer key, or make the consumer quicker.",
		"No count will be enough: one key has %.0f%% of the recent records, or %.0f a second at the peak, and only one consumer can read a key.",
		100*e.HotKeyShare, rate)
}

func (a Advice) fewConsumers(e Evidence) (findings []Finding) {
	for _, g := range e.Groups {
		if g.Consumers > 0 && g.Consumers < a.NeverLags && (a.Group == "" || a.Group == g.Name) {
			findings = append(findings, found("few-consumers", fmt.Sprintf("Run %d consumers, one for each partition.", a.NeverLags),
				"Partitions alone will not help group %s: it has too few consumers (%d).", g.Name, g.Consumers)...)
		}
	}
	return findings
}

func (a Advice) stayingKeys(e Evidence) []Finding {
	const remedy = "Unless the topic is compacted, partitioner=spread moves keys and keeps their order. `weir topic plan` shows the effect."
	switch {
	case !e.KeysStay || a.NeverLags <= int(a.Partitions):
		return nil
	case e.NoNewKeys:
		return found("no-new-keys", remedy, "Growth will not help: known keys stay where they are, and recent records bring no new keys.")
	}
	return found("keys-stay", remedy, "Known keys stay where they are, so growth helps only as fast as new keys take over.")
}

package stats

import (
	"fmt"
	"slices"
	"time"
)

const (
	// behindSeconds is the age of unread records from which a group counts as behind. Clients commit every 5 s by default.
	behindSeconds = 10
	// A consumer's fetches are small if it makes manyFetches a second, and they bring fewer than fewRecords each.
	manyFetches, fewRecords = 20, 10
	// skewedShare is the share of the lag on one partition from which that partition is the cause.
	skewedShare = 0.8
)

// Finding is one conclusion, and what to do about it. Cause is a fixed word, for programs.
type Finding struct {
	Cause  string `json:"cause"`
	What   string `json:"what"`
	Remedy string `json:"remedy"`
}

// Explanation says why a group is behind, from watching it for a while.
type Explanation struct {
	Group   string             `json:"group"`
	Seconds float64            `json:"watched_seconds"`
	Topics  []TopicExplanation `json:"topics"`
}

// TopicExplanation is the part about one topic. Rates are in records a second.
type TopicExplanation struct {
	Topic       string    `json:"topic"`
	Behind      bool      `json:"behind"`
	Lag         *int64    `json:"lag_records,omitempty"`
	LagSeconds  *float64  `json:"lag_seconds,omitempty"`
	ProduceRate float64   `json:"produce_rate"`
	CommitRate  float64   `json:"commit_rate"`
	Findings    []Finding `json:"findings"`
}

// watch is a group on one topic, over a stretch of time.
type watch struct {
	group      *Group
	now        *Reading
	rebalances int32
	// These are by the second.
	produced, committed, fetches, fetched, waited, throttled float64
}

// Explain compares two looks at a group.
func Explain(before, after Group, elapsed time.Duration) Explanation {
	explanation := Explanation{Group: after.Name, Seconds: elapsed.Seconds(), Topics: []TopicExplanation{}}
	earlier := map[string]Reading{}
	for _, r := range before.Topics {
		earlier[r.Topic] = r
	}
	for i := range after.Topics {
		w := watch{group: &after, now: &after.Topics[i], rebalances: max(after.Epoch-before.Epoch, 0)}
		w.measure(earlier[w.now.Topic], elapsed.Seconds())
		behind := w.now.Backlog() > 0 && (w.now.LagSeconds == nil || *w.now.LagSeconds > behindSeconds)
		explanation.Topics = append(explanation.Topics, TopicExplanation{
			Topic: w.now.Topic, Behind: behind, Lag: w.now.Lag, LagSeconds: w.now.LagSeconds,
			ProduceRate: w.produced, CommitRate: w.committed, Findings: append([]Finding{}, w.diagnose(behind)...),
		})
	}
	return explanation
}

func (w *watch) measure(before Reading, seconds float64) {
	for i, was := range before.Partitions[:min(len(before.Partitions), len(w.now.Partitions))] {
		is := w.now.Partitions[i]
		w.produced += float64(max(is.End-was.End, 0)) / seconds
		if was.Committed != Unknown {
			w.committed += float64(max(is.Committed-was.Committed, 0)) / seconds
		}
	}
	if is, was := w.now.Fetches, before.Fetches; is != nil && was != nil && is.Work.Count >= was.Work.Count {
		w.fetches = float64(is.Work.Count-was.Work.Count) / seconds
		w.fetched, w.waited = float64(is.Records-was.Records)/seconds, (is.WaitSeconds-was.WaitSeconds)/seconds
		w.throttled = (is.ThrottleSeconds - was.ThrottleSeconds) / seconds
	}
}

// diagnose gives the causes that stop a group outright or, if there are none, those that slow it.
func (w *watch) diagnose(behind bool) []Finding {
	if !behind {
		return slices.Concat(w.handoff(), w.rebalancing(), w.chatter())
	}
	if stops := slices.Concat(w.absence(), w.handoff(), w.rebalancing(), w.quota()); len(stops) > 0 {
		return stops
	}
	if w.committed == 0 {
		return w.stall()
	}
	if skew := w.skew(); len(skew) > 0 {
		return skew // the other consumers are idle, so their fetches tell nothing
	}
	if brakes := slices.Concat(w.smallFetches(), w.longWaits()); len(brakes) > 0 && w.mostlyUnfetched() {
		return brakes
	}
	return w.pace()
}

// mostlyUnfetched reports whether the backlog is at the broker. A client that reads ahead, as librdkafka does, holds it
// instead, and its fetches are then small and mostly wait however slow the application is.
func (w *watch) mostlyUnfetched() bool {
	return w.now.Uncommitted != nil && 2**w.now.Uncommitted <= w.now.Backlog()
}

func found(cause, remedy, what string, args ...any) []Finding {
	return []Finding{{Cause: cause, What: fmt.Sprintf(what, args...), Remedy: remedy}}
}

func (w *watch) absence() []Finding {
	if w.now.Consumers > 0 || w.committed > 0 {
		return nil
	}
	return found("no-consumers", "Start a consumer. If the group is no longer used, remove it with `weir group delete`.",
		"No member of the group reads this topic.")
}

func (w *watch) handoff() []Finding {
	if w.now.HeldSince.IsZero() {
		return nil
	}
	return found("handoff", "`weir handoff list` shows the offsets that it has to commit. `weir handoff release` gives up the order instead.",
		"The group waits at a handoff: keys have moved, and it must commit their earlier records first.")
}

func (w *watch) rebalancing() []Finding {
	const remedy = "Look for members that restart, or that take longer than max.poll.interval.ms between polls. " +
		"group.instance.id or group.protocol=consumer makes rebalances rarer and shorter."
	switch {
	case w.rebalances > 0:
		return found("rebalances", remedy, "The group was rebalanced while it was watched (times: %d), which pauses partitions.", w.rebalances)
	case w.group.State != "Stable" && w.group.State != "Empty":
		return found("rebalances", remedy, "The group is in the middle of a rebalance (%s), which pauses partitions.", w.group.State)
	}
	return nil
}

func (w *watch) quota() []Finding {
	share := w.throttled / float64(max(w.now.Consumers, 1))
	if share < 0.25 {
		return nil
	}
	return found("quota", "Raise consumer_byte_rate for its user or client id, with kafka-configs.",
		"A quota pauses its consumers for %.0f%% of the time.", 100*min(share, 1))
}

func (w *watch) stall() []Finding {
	what := "The group committed nothing while it was watched."
	if w.now.Uncommitted != nil && *w.now.Uncommitted > 0 {
		what += fmt.Sprintf(" It holds %d records that it has fetched and not committed.", *w.now.Uncommitted)
	}
	return found("stalled", "See whether the application is stuck or failing on a record. If it only commits seldom, give --watch a longer time.",
		"%s%s", what, w.polls())
}

func (w *watch) skew() []Finding {
	worst := slices.MaxFunc(w.now.Partitions, func(a, b Partition) int { return int(a.Lag - b.Lag) })
	share := float64(worst.Lag) / float64(w.now.Backlog())
	if w.now.Consumers < 2 || len(w.now.Partitions) < 2 || share < skewedShare {
		return nil
	}
	return found("skew", "More consumers will not help. Check its consumer, and see with `weir topic advise` whether one key is the cause.",
		"Partition %d has %.0f%% of the lag, and only one consumer can read it.", worst.Partition, 100*share)
}

func (w *watch) fetchesAreSmall() bool {
	return w.fetches >= manyFetches*float64(max(w.now.Consumers, 1)) && w.fetched < fewRecords*w.fetches
}

func (w *watch) smallFetches() []Finding {
	if !w.fetchesAreSmall() {
		return nil
	}
	return found("small-fetches", "Raise max.partition.fetch.bytes and fetch.max.bytes.",
		"Records are waiting, yet each fetch brings only %.1f of them, so the time goes on %.0f round trips a second.", w.fetched/w.fetches, w.fetches)
}

func (w *watch) chatter() []Finding {
	if !w.fetchesAreSmall() {
		return nil
	}
	return found("small-fetches", "To save work on both sides, raise fetch.min.bytes. fetch.max.wait.ms bounds the delay that this adds.",
		"The group makes %.0f fetches a second, of %.1f records each.", w.fetches, w.fetched/w.fetches)
}

func (w *watch) longWaits() []Finding {
	share := w.waited / float64(max(w.now.Consumers, 1))
	if share < 0.8 {
		return nil
	}
	return found("long-waits", "Lower fetch.min.bytes or fetch.max.wait.ms. With isolation.level=read_committed, look for a transaction that stays open.",
		"Records are waiting, yet fetches spend %.0f%% of the time waiting for more.", 100*min(share, 1))
}

func (w *watch) pace() []Finding {
	remedy := "Make the work on each record quicker, or grow the topic and add consumers: `weir topic advise` says how far."
	if partitions := len(w.now.Partitions); w.now.Consumers < partitions {
		remedy = fmt.Sprintf("Add consumers: the topic's partitions allow %d, and the group has %d. Or make the work on each record quicker.",
			partitions, w.now.Consumers)
	}
	if w.now.Fetches == nil {
		remedy += " Its fetches could not be told from others', so they may be a cause too: give it a client.id of its own."
	}
	if gain := w.committed - w.produced; gain > 0 {
		left := time.Duration(min(float64(w.now.Backlog())/gain, 1e9) * float64(time.Second))
		return found("catching-up", remedy, "The group is catching up, and needs about %v at the application's pace.%s", left.Round(time.Second), w.polls())
	}
	return found("slow-application", remedy, "The application takes records more slowly than they arrive.%s", w.polls())
}

// polls adds the clients' own evidence, if they have pushed any.
func (w *watch) polls() (sentences string) {
	if p := w.group.Polls; p.AverageSeconds != nil {
		sentences += fmt.Sprintf(" Its consumers poll every %.2f s.", *p.AverageSeconds)
	}
	if p := w.group.Polls; p.IdleRatio != nil {
		sentences += fmt.Sprintf(" It spends %.0f%% of its time outside poll.", 100*(1-*p.IdleRatio))
	}
	return sentences
}

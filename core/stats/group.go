package stats

import "time"

// Unknown stands for an offset, or a count of offsets, that the broker does not know.
const Unknown = -1

// Group is how a consumer group stands at one moment. A nil figure is unknown.
type Group struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	State string `json:"state"`
	// Epoch rises with each rebalance.
	Epoch   int32     `json:"epoch"`
	Members []Member  `json:"members"`
	Topics  []Reading `json:"topics"`
	Polls   Polls     `json:"polls"`
}

// Member is one consumer of a group.
type Member struct {
	ID       string `json:"id"`
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
}

// Reading is how a group stands on one topic.
type Reading struct {
	Topic string `json:"topic"`
	// Consumers is how many members subscribe to the topic or own a part of it.
	Consumers int `json:"consumers"`
	// Lag and Uncommitted are sums over the partitions, and Lead is the least of them.
	Lag         *int64 `json:"lag_records,omitempty"`
	Lead        *int64 `json:"lead_records,omitempty"`
	Uncommitted *int64 `json:"uncommitted_records,omitempty"`
	// LagSeconds is the age of the oldest record that the group has yet to commit.
	LagSeconds *float64 `json:"lag_seconds,omitempty"`
	Fetches    *Fetches `json:"fetches,omitempty"`
	// HeldSince is set while the group waits at a handoff.
	HeldSince  time.Time   `json:"held_since,omitzero"`
	Partitions []Partition `json:"partitions,omitempty"`
}

// Partition is how a group stands on one partition. Committed, Fetched and Lag may be Unknown.
type Partition struct {
	Partition int32 `json:"partition"`
	Start     int64 `json:"start"`
	End       int64 `json:"end"`
	Committed int64 `json:"committed"`
	Fetched   int64 `json:"fetched"`
	Lag       int64 `json:"lag"`
	// Member is the id of its owner, if it has one.
	Member string `json:"member,omitempty"`
}

// Position is the group's commit or, until it has one, how far it has fetched. It lies within the log, or is Unknown.
func (p Partition) Position() int64 {
	position := p.Committed
	if position == Unknown {
		position = p.Fetched
	}
	if position == Unknown {
		return Unknown
	}
	return min(max(position, p.Start), p.End)
}

// Add appends a partition, works out its lag, and counts it into the totals.
func (r *Reading) Add(p Partition) {
	p.Lag = Unknown
	if position := p.Position(); position != Unknown {
		p.Lag = p.End - position
		if r.Lag == nil {
			r.Lag, r.Lead = new(int64), new(position-p.Start)
		}
		*r.Lag += p.Lag
		*r.Lead = min(*r.Lead, position-p.Start)
	}
	if p.Committed != Unknown && p.Fetched != Unknown {
		if r.Uncommitted == nil {
			r.Uncommitted = new(int64)
		}
		*r.Uncommitted += max(p.Fetched-p.Committed, 0)
	}
	r.Partitions = append(r.Partitions, p)
}

// Backlog is the lag, as far as it is known.
func (r *Reading) Backlog() int64 {
	if r.Lag == nil {
		return 0
	}
	return *r.Lag
}

// Polls is what only clients know. A nil figure is one that no member has pushed.
type Polls struct {
	AverageSeconds *float64 `json:"time_between_polls_avg_seconds,omitempty"`
	LongestSeconds *float64 `json:"time_between_polls_max_seconds,omitempty"`
	// IdleRatio is the share of its time that a consumer spends waiting for records: 1 if it has nothing to do.
	IdleRatio *float64 `json:"idle_ratio,omitempty"`
}

// CombinePolls sums up the members of a group.
func CombinePolls(members []Polls) Polls {
	var all Polls
	var averages, ratios []float64
	for _, m := range members {
		if m.AverageSeconds != nil {
			averages = append(averages, *m.AverageSeconds)
		}
		if m.IdleRatio != nil {
			ratios = append(ratios, *m.IdleRatio)
		}
		if m.LongestSeconds != nil && (all.LongestSeconds == nil || *m.LongestSeconds > *all.LongestSeconds) {
			all.LongestSeconds = m.LongestSeconds
		}
	}
	all.AverageSeconds, all.IdleRatio = mean(averages), mean(ratios)
	return all
}

func mean(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	var result float64
	for _, value := range values {
		result += value / float64(len(values))
	}
	return &result
}

package broker

import (
	"context"
	"strings"
	"time"

	"weir/core/access"
	"weir/core/quota"
)

// Quotas returns every quota.
func (b *Broker) Quotas(s *Session) ([]quota.Quota, error) {
	if err := s.Authorize(access.DescribeClusterConfigs, ""); err != nil {
		return nil, err
	}
	return b.quotas.All(), nil
}

// AlterQuota durably changes the rates of one entity.
func (b *Broker) AlterQuota(s *Session, entity quota.Entity, changes []quota.Change, validateOnly bool) error {
	if err := s.Authorize(access.AlterClusterConfigs, ""); err != nil {
		return err
	}
	return b.quotas.Alter(entity, changes, validateOnly)
}

func (s *Session) client() quota.Client {
	return quota.Client{User: strings.TrimPrefix(s.Principal, access.UserPrefix), ID: s.ClientID}
}

// ThrottleProduce counts a request that Produce has taken against the session's quota. It returns how long the
// session's next request must wait. The session cannot deliver its backlog until then, so its settle clocks stop.
func (b *Broker) ThrottleProduce(s *Session, r *ProduceRequest) time.Duration {
	if !b.quotas.InUse() {
		return 0
	}
	var bytes int64
	for _, sent := range r.Topics {
		for i := range sent.Batches {
			bytes += int64(len(sent.Batches[i].Records))
		}
		if t, err := b.topics.named(sent.Name); err == nil && t.view.Load().router != nil {
			if s.routed == nil {
				s.routed = map[[16]byte]struct{}{}
			}
			s.routed[t.id] = struct{}{}
		}
	}
	now := b.clock.Now()
	pause := b.quotas.Charge(s.client(), quota.Produce, bytes, now)
	if pause > 0 {
		b.excuse(s, now.Add(pause))
	}
	return pause
}

func (b *Broker) excuse(s *Session, until time.Time) {
	for id := range s.routed {
		t := b.topics.withID(id)
		if t == nil {
			delete(s.routed, id)
			continue
		}
		t.mu.Lock()
		t.aligner.Excuse(s.id, until)
		t.mu.Unlock()
	}
}

// FetchWithinQuota is Fetch, and returns how long the session's next request must wait. Under a quota it takes no
// more than a burst's worth at once, so that a consumer gets many short pauses, and does not miss its polls.
func (b *Broker) FetchWithinQuota(ctx context.Context, s *Session, r *FetchRequest) time.Duration {
	var rate float64
	if b.quotas.InUse() {
		rate = b.quotas.Rate(s.client(), quota.Fetch)
	}
	if r.metered = rate != 0; !r.metered {
		b.Fetch(ctx, s, r)
		return 0
	}
	r.MaxBytes = int32(min(float64(r.MaxBytes), rate*quota.Burst.Seconds()))
	b.Fetch(ctx, s, r)
	var bytes int64
	for _, wanted := range r.Topics {
		for i := range wanted.Partitions {
			bytes += wanted.Partitions[i].Records.Length
		}
	}
	pause := b.quotas.Charge(s.client(), quota.Fetch, bytes, b.clock.Now())
	for _, watched := range r.topics {
		if seen := s.fetched[watched.topic]; seen != nil {
			if meter := watched.topic.meters.fetchesOf(seen.metered.group); meter != nil {
				meter.Throttle(pause)
			}
		}
	}
	return pause
}

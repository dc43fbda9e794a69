package broker

import (
	"cmp"
	"context"
	"time"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/route"
)

// recentWindow is how far back a plan looks for the hashes that an unrouted topic's producers use.
const recentWindow = 30 * time.Minute

// Proposal is a change to try out. Partitions is 0 to keep the count.
type Proposal struct {
	Partitions int32          `json:"partitions,omitempty"`
	Set        catalog.Values `json:"set,omitempty"`
	Unset      []string       `json:"unset,omitempty"`
}

// Plan is what a proposal would do.
type Plan struct {
	// Partitioner is empty if producers would choose the partitions.
	Partitioner string `json:"partitioner"`
	Partitions  int32  `json:"partitions"`
	// Active is how many of them would take new records.
	Active int32 `json:"active"`
	// Keys is nil if no key could move.
	Keys *route.Forecast `json:"keys,omitempty"`
	// WaitsForAll is set if groups would wait at the cut on every partition, because the plugin asks for no homes.
	WaitsForAll bool           `json:"waits_for_all"`
	Producers   []ProducerInfo `json:"producers"`
	// Deletion is what retention would then do.
	Deletion Deletion `json:"deletion"`
}

// PlanChange tries a proposal on a topic's stored records. It changes nothing.
func (b *Broker) PlanChange(ctx context.Context, s *Session, name string, proposal Proposal) (*Plan, error) {
	t, err := b.topicFor(s, access.ReadTopic, name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	view, stored, producers := t.view.Load(), t.stored(), t.producers()
	question := route.Question{SinceMillis: b.clock.Now().Add(-recentWindow).UnixMilli()}
	for _, growth := range t.aligner.Growths {
		question.Counts = append(question.Counts, growth.From)
	}
	next, err := (&change{edit: b.editFor(proposal)}).edited(t)
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	// With policies of its own, since a change may close the topic's while this reads.
	d, err := b.newDraft(b.topics.current(), next, &topicView{router: view.router})
	if err != nil {
		return nil, err
	}
	defer d.policies.closeExcept(policies{})
	if err := b.hasRoom(int(d.Partitions - view.Partitions)); err != nil {
		return nil, err
	}

	current := stored.History.Current().Mapping
	cuts := !current.Equal(d.mapping)
	plan := &Plan{Partitioner: d.mapping.Plugin, Partitions: d.Partitions, WaitsForAll: cuts && !d.mapping.NeedsHomes(), Producers: producers}
	plan.Active = cmp.Or(d.mapping.Active, d.Partitions)
	plan.Deletion = b.planDeletion(view, d)
	if !cuts && d.Partitions == view.Partitions {
		return plan, nil
	}
	question.Counts, question.Partitions = append(question.Counts, view.Partitions), d.Partitions
	question.Next = b.newRouter(t.id, d.mapping, cmp.Or(current.Active, view.Partitions), nil)
	if d.mapping.Routed() {
		question.Next.Partitioner = d.policies.partitioner.policy
	}
	plan.Keys, err = stored.Forecast(ctx, question)
	return plan, err
}

// ChangeTopic makes a proposal take effect, with one cut for all of it. If ctx ends first, the work goes on.
func (b *Broker) ChangeTopic(ctx context.Context, s *Session, name string, proposal Proposal) error {
	if err := s.authorizeProposal(name, proposal); err != nil {
		return err
	}
	t, err := b.topics.named(name)
	if err != nil {
		return err
	}
	return b.runChange(ctx, t, &change{edit: b.editFor(proposal)})
}

func (b *Broker) editFor(proposal Proposal) func(*topic, *catalog.Topic) error {
	return func(t *topic, next *catalog.Topic) error {
		if proposal.Partitions != 0 {
			if err := grow(next, proposal.Partitions); err != nil {
				return err
			}
		}
		return b.alter(t, next, Alteration{Set: proposal.Set, Unset: proposal.Unset})
	}
}

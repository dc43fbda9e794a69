package broker

import (
	"encoding/binary"
	"fmt"
	"strings"

	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/home"
	"weir/core/policy"
	"weir/core/route"
)

// resumeTopics gives the recovered topics their settings and policies. A plugin that does not open costs only the
// topics that use it.
func (b *Broker) resumeTopics(crashed bool) error {
	from, topics := b.topics.current(), b.topics.all()
	for _, t := range topics {
		view := t.view.Load()
		var err error
		if view.config, err = catalog.Resolve(view.Over(from.defaults)); err != nil {
			return fmt.Errorf("the stored settings of topic %s: %w", view.Name, err)
		}
		b.resumePolicies(from, t, view)
	}
	if err := b.renewLaxTopics(topics, crashed); err != nil {
		return err
	}
	for _, t := range topics {
		t.mu.Lock()
		t.aligner.Resume(b.clock.Now())
		b.watchHolds(t)
		t.mu.Unlock()
		if view := t.view.Load(); len(t.aligner.Growths) > 0 && view.router != nil {
			b.nudgeGroups(t, view.Partitions, firstNudge)
		}
		// A crash may have come between a new plugin version or default and the cut that it calls for. This also
		// replaces a damaged table of homes.
		if t.view.Load().router != nil || t.view.Load().config.Partitioner != "" {
			b.tasks.after(0, func() { b.startChange(t, &change{}) })
		}
	}
	return nil
}

func (b *Broker) resumePolicies(from shared, t *topic, view *topicView) {
	failed := func(value string, err error) (choice, broken) {
		b.logger.Error("a topic's plugin does not open", "topic", view.Name, "cause", err)
		name, _, _ := strings.Cut(value, "@")
		return choice{version: version{name: name}}, broken{err}
	}
	var err error
	p := &view.policies
	if p.flush, err = b.bindFlush(from, view.config, policies{}); err != nil {
		p.flush = &binding[policy.Flush]{}
		p.flush.choice, p.flush.policy = failed(view.config.FlushPolicy, err)
	}
	if p.retention, err = b.bindRetention(from, view.config, policies{}); err != nil {
		p.retention = &binding[policy.Retention]{}
		p.retention.choice, p.retention.policy = failed(view.config.RetentionPolicy, err)
	}
	generation := t.history.Current()
	if !generation.Routed() {
		return
	}
	// The generation, not the settings, says how records are placed.
	c := choice{version: version{generation.Plugin, generation.Hash}, params: generation.Params}
	if p.partitioner, err = bind(b.modules, c, nil, policy.Module.Partitioner); err != nil {
		p.partitioner = &binding[policy.Partitioner]{choice: c}
		_, p.partitioner.policy = failed(c.name, err)
	}
	view.router = b.newRouter(t.id, generation.Mapping, generation.Previous, p.partitioner.policy)
	view.router.Homes, view.router.HomesErr = home.Open(b.fs, generation.Homes)
}

func (b *Broker) newRouter(id catalog.TopicID, mapping route.Mapping, previous int32, partitioner policy.Partitioner) *route.Router {
	hasher := route.Hasher{Seed: binary.BigEndian.Uint64(id[:]), DropBits: b.tuning.DropHashBits}
	router := &route.Router{Mapping: mapping, Previous: previous, Partitioner: partitioner, Hasher: hasher}
	if mapping.Hash != "" { // a bundled plugin answers as fast as a memo would
		router.Memo = route.NewMemo(mapping.Active)
	}
	return router
}

// renewLaxTopics brings each topic's Lax up to date with its settings. After a crash, those that may have shown consumers
// records which are now lost start a new leader epoch, against which the consumers check their positions.
func (b *Broker) renewLaxTopics(topics []*topic, crashed bool) error {
	written := false
	b.topics.Lock()
	for _, t := range topics {
		view := t.view.Load()
		next := view.Topic
		if next.Lax = isLax(view.config); crashed && view.Lax {
			next.LeaderEpoch++
		}
		// One entry is due even if nothing changes: a power cut that took all later ones would pass for a clean stop.
		if next.Lax != view.Lax || next.LeaderEpoch != view.LeaderEpoch || next.Lax && !written {
			written = true
			b.submitEdit(t, &edit{Topic: &next, ready: func(v *topicView) { v.config, v.policies, v.router = view.config, view.policies, view.router }})
		}
	}
	b.topics.Unlock()
	if !written && !crashed {
		return nil
	}
	return b.pipeline.Submit(&commit.Ticket{Sync: true}).Wait()
}

// alwaysSyncs is the bundled flush policy under which consumers see only what survives a power cut.
const alwaysSyncs = "durable"

func isLax(config *catalog.Config) bool { return config.FlushPolicy != alwaysSyncs }

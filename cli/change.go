package cli

import (
	"context"
	"maps"
	"slices"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/protocol/admin"
)

// changedTopic is the result of a change.
type changedTopic struct {
	admin.Topic
	Custom []broker.ProducerInfo `json:"custom_hash_producers,omitempty"`
}

// ChangeTopic grows a topic, sets and removes its settings, or both in one cut.
func (r Remote) ChangeTopic(ctx context.Context, name string, p Proposal, patience admin.Patience) error {
	before, err := r.Client.Topic(ctx, name)
	if err != nil {
		return advise(err)
	}
	if now := before.Summary(); p.Partitions > now.Active && p.Partitions <= now.Partitions {
		return Fail(ExitFailed, "topic %s already has %s\nTo use %d of them, run `weir topic set %[1]s partitions.active=%[3]d`", name, shape(now), p.Partitions)
	}
	var result changedTopic
	if int(p.Partitions) > len(before.Partitions) {
		if result.Custom, err = r.customBeforeGrowth(ctx, before, p); err != nil {
			return advise(err)
		}
		warnOfCustom(r.Note, result.Custom)
	}
	stop := r.report(ctx, func(ctx context.Context) string {
		if now, err := r.Client.Topic(ctx, name); err == nil && now.Change != nil {
			return "Changing " + name + ": " + progressOf(now)
		}
		return "" // the change's own reply says what went wrong
	})
	result.Topic, err = r.Client.ChangeTopic(ctx, name, admin.TopicChange{Proposal: p.Proposal, Patience: patience})
	stop()
	if err != nil {
		return advise(err)
	}
	return r.Print(result, func(page *Page) {
		page.Line("Topic %s: %s.", name, shape(result.Summary()))
		if current := result.Current(); current.Number != before.Current().Number {
			page.Line("Generation %d has begun.", current.Number)
		}
		page.changedSettings(p, before.Settings, result.Settings, catalog.SourceTopic, catalog.SourceTopicFile)
	})
}

// customBeforeGrowth reads the topic only if the growth adopts it, since the broker watches a routed topic's producers.
func (r Remote) customBeforeGrowth(ctx context.Context, t admin.Topic, p Proposal) ([]broker.ProducerInfo, error) {
	switch next := p.Set[partitionerSetting]; {
	case next == catalog.NoPartitioner, next == "" && t.Current().Plugin == "":
		return nil, nil
	case t.Current().Plugin != "":
		return customProducers(broker.Plan{Producers: t.Producers}), nil
	}
	defer r.reportReading(ctx, t)()
	plan, err := r.Client.PlanChange(ctx, t.Name, p.Proposal)
	return customProducers(plan), err
}

// ChangeDefaults sets and removes the defaults for all topics.
func (r Remote) ChangeDefaults(ctx context.Context, p Proposal, patience admin.Patience) error {
	before, err := r.Client.Defaults(ctx)
	if err != nil {
		return err
	}
	stop := r.report(ctx, func(ctx context.Context) string {
		topics, _ := r.Client.Topics(ctx) // the change's own reply says what went wrong
		if topics = slices.DeleteFunc(topics, func(t admin.TopicSummary) bool { return !t.Changing }); len(topics) > 0 {
			return "Waiting for " + counted(len(topics), "topic") + " to follow"
		}
		return ""
	})
	after, err := r.Client.ChangeDefaults(ctx, admin.DefaultsChange{Set: p.Set, Unset: p.Unset, Patience: patience})
	stop()
	if err != nil {
		return err
	}
	return r.Print(after, func(page *Page) {
		page.changedSettings(p, before, after, catalog.SourceDefault, catalog.SourceDefaultFile)
	})
}

// changedSettings shows the settings that were named, and those that changed with them. A removal acts on two sources.
func (p *Page) changedSettings(asked Proposal, before, after []admin.Setting, runtime, file catalog.Source) {
	was, is := byName(before), byName(after)
	names := slices.Concat(slices.Collect(maps.Keys(asked.Set)), asked.Unset)
	for _, setting := range slices.Concat(before, after) {
		if was[setting.Name] != is[setting.Name] {
			names = append(names, setting.Name)
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	var changed []admin.Setting
	for _, name := range slices.Compact(names) {
		changed = append(changed, admin.Setting{Name: name, Value: is[name].Value, Source: is[name].Source})
	}
	p.settings(changed)
	for _, name := range asked.Unset {
		switch source := was[name].Source; {
		case source == file.String():
			p.Line("%s came from the configuration file. Remove it there too, or the next start or SIGHUP stores it again.", name)
		case source != runtime.String():
			p.Line("%s was not set here, so nothing was removed.", name)
		case is[name].Source == file.String():
			p.Line("%s now has the value from the configuration file. Unset it again to remove that too.", name)
		}
	}
}

func byName(settings []admin.Setting) map[string]admin.Setting {
	named := map[string]admin.Setting{}
	for _, setting := range settings {
		named[setting.Name] = setting
	}
	return named
}

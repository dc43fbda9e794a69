package broker

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/policy"
)

// policies are a topic's three decisions. The partitioner is nil unless the topic is routed.
type policies struct {
	partitioner *binding[policy.Partitioner]
	flush       *binding[policy.Flush]
	retention   *binding[policy.Retention]
}

// closeExcept closes the policies that kept does not share.
func (p policies) closeExcept(kept policies) {
	p.partitioner.closeUnless(kept.partitioner)
	p.flush.closeUnless(kept.flush)
	p.retention.closeUnless(kept.retention)
}

// uses reports whether any of the policies comes from a version, or from a plugin if the version has no hash.
func (p policies) uses(v version) bool {
	return p.partitioner.from(v) || p.flush.from(v) || p.retention.from(v)
}

type closer interface{ Close() }

// choice is a policy as a topic's settings ask for it.
type choice struct {
	version
	params policy.Params
	info   policy.Info
}

// binding is a choice, opened.
type binding[P closer] struct {
	choice
	policy P
	// release is nil if the policy could not be opened, and only stands in to report that.
	release func()
	// The topic's lock guards the rest. After a failure the policy is left alone for a pause, up to restsUntil.
	pause                    time.Duration
	restsUntil, complainedAt time.Time
}

func (b *binding[P]) from(v version) bool {
	return b != nil && b.name == v.name && (v.hash == "" || b.hash == v.hash)
}

func (b *binding[P]) closeUnless(kept *binding[P]) {
	if b != nil && b != kept && b.release != nil {
		b.policy.Close()
		b.release()
	}
}

// The pause after a policy's failure doubles from firstPause to lastPause, so that one which runs away costs little.
const (
	firstPause = 250 * time.Millisecond
	lastPause  = 16 * time.Second
)

// rests reports whether the policy failed too lately to be asked again.
func (b *binding[P]) rests(now time.Time) bool { return b.pause > 0 && now.Before(b.restsUntil) }

// fail starts a pause, and logs the failure at most once in a while. It needs the topic's lock.
func (b *binding[P]) fail(broker *Broker, topic, consequence string, cause error) {
	now := broker.clock.Now()
	if now.Sub(b.restsUntil) > lastPause {
		b.pause = 0
	}
	b.pause = min(max(2*b.pause, firstPause), lastPause)
	b.restsUntil = now.Add(b.pause)
	if now.Sub(b.complainedAt) >= time.Minute {
		b.complainedAt = now
		broker.logger.Error(consequence, "topic", topic, "cause", cause)
	}
}

// bind opens a choice, unless current is that already.
func bind[P closer](m *modules, c choice, current *binding[P], open func(policy.Module, policy.Params) (P, error)) (*binding[P], error) {
	if current != nil && current.release != nil && current.version == c.version && maps.Equal(current.params, c.params) {
		return current, nil
	}
	module, release, err := m.acquire(c.version, nil)
	if err != nil {
		return nil, err
	}
	opened, err := open(module, c.params)
	if err != nil {
		release()
		return nil, err
	}
	c.info = module.Info()
	return &binding[P]{choice: c, policy: opened, release: release}, nil
}

// choose finds the version that a setting's value, NAME or NAME@HASH, stands for.
func (b *Broker) choose(from shared, kind policy.Kind, value string, params policy.Params) (choice, error) {
	name, prefix, _ := strings.Cut(value, "@")
	c := choice{version: version{name: name}, params: params}
	if module := b.modules.bundled[name]; module != nil {
		if prefix != "" {
			return c, fault.New(kerr.InvalidConfig, "%s is bundled, and has no versions to pin", name)
		}
		c.info = module.Info()
	} else if plugin := from.plugins[name]; plugin != nil {
		found, err := plugin.Find(prefix)
		if err != nil {
			return c, err
		}
		c.hash, c.info = found.Hash, found.Info
	} else {
		return c, fault.New(kerr.InvalidConfig, "there is no %s plugin %q: load it with `weir plugin load`, or choose one of %s",
			kind, name, strings.Join(b.pluginNames(from, kind), ", "))
	}
	if c.info.Kind != kind {
		return c, fault.New(kerr.InvalidConfig, "%s is a %s plugin, where a %s plugin is needed", name, c.info.Kind, kind)
	}
	return c, nil
}

func (b *Broker) pluginNames(from shared, kind policy.Kind) []string {
	var names []string
	if kind == policy.KindPartitioner {
		names = append(names, catalog.NoPartitioner)
	}
	for name, module := range b.modules.bundled {
		if module.Info().Kind == kind {
			names = append(names, name)
		}
	}
	for name, plugin := range from.plugins {
		if plugin.Current().Info.Kind == kind {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// bindAll opens the policies that a configuration asks for, keeping those of current that still fit.
func (b *Broker) bindAll(from shared, config *catalog.Config, current policies) (next policies, err error) {
	if config.Partitioner != "" && config.Partitioner != catalog.NoPartitioner {
		next.partitioner, err = bindSetting(b, from, policy.KindPartitioner, config.Partitioner, config.PartitionParams, current.partitioner, policy.Module.Partitioner)
	}
	if err == nil {
		next.flush, err = b.bindFlush(from, config, current)
	}
	if err == nil {
		next.retention, err = b.bindRetention(from, config, current)
	}
	if err != nil {
		next.closeExcept(current)
		return policies{}, err
	}
	return next, nil
}

func (b *Broker) bindFlush(from shared, config *catalog.Config, current policies) (*binding[policy.Flush], error) {
	return bindSetting(b, from, policy.KindFlush, config.FlushPolicy, config.FlushParams, current.flush, policy.Module.Flush)
}

func (b *Broker) bindRetention(from shared, config *catalog.Config, current policies) (*binding[policy.Retention], error) {
	return bindSetting(b, from, policy.KindRetention, config.RetentionPolicy, config.RetentionParams, current.retention, policy.Module.Retention)
}

// settingOf has the setting that names each kind of policy.
var settingOf = map[policy.Kind]string{
	policy.KindPartitioner: partitionerSetting, policy.KindFlush: "flush.policy", policy.KindRetention: "retention.policy",
}

// bindSetting chooses a policy and binds it. Its error is about that policy's setting, or one of its parameters.
func bindSetting[P closer](
	b *Broker, from shared, kind policy.Kind, value string, params policy.Params,
	current *binding[P], open func(policy.Module, policy.Params) (P, error),
) (*binding[P], error) {
	setting := settingOf[kind]
	c, err := b.choose(from, kind, value, params)
	if err != nil {
		return nil, fault.About(err, setting)
	}
	bound, err := bind(b.modules, c, current, open)
	if err == nil {
		return bound, nil
	}
	// The host names a parameter without its prefix. A plugin refuses in words alone, so only a lone one is known.
	culprits := fault.Settings(err)
	if len(culprits) == 0 && len(params) == 1 {
		culprits = slices.Collect(maps.Keys(params))
	}
	if len(culprits) == 0 {
		return nil, fault.About(err, setting)
	}
	return nil, fault.About(err, paramsOf[setting]+culprits[0], setting)
}

// broken stands in for a policy that could not be opened at start. It fails as a trapping one would.
type broken struct{ err error }

func (p broken) Keys([]policy.Record, [][]byte) error             { return p.err }
func (p broken) Place(*policy.Placement) error                    { return p.err }
func (p broken) Decide(policy.Unsynced) (policy.FlushPlan, error) { return policy.FlushPlan{}, p.err }
func (p broken) Close()                                           {}
func (p broken) Retain(*policy.Partition) (policy.RetentionPlan, error) {
	return policy.RetentionPlan{}, p.err
}

package broker

import (
	"cmp"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/route"
)

const (
	partitionerSetting = "partitioner"
	partitionParams    = "partition.param."
	activeSetting      = "partitions.active"
	awaitedSetting     = "order.awaited"
)

// draft is a topic as a change would leave it, with its policies open.
type draft struct {
	catalog.Topic
	from     shared
	config   *catalog.Config
	policies policies
	mapping  route.Mapping
}

// newDraft checks what a topic is to become. Before is its view, or an empty one if it is new. On success, the caller
// must install the draft's policies or close them.
func (b *Broker) newDraft(from shared, next catalog.Topic, before *topicView) (*draft, error) {
	d := &draft{Topic: next, from: from}
	var err error
	if err = d.resolve(before); err != nil {
		return nil, err
	}
	d.Lax = isLax(d.config)
	if d.policies, err = b.bindAll(from, d.config, before.policies); err != nil {
		return nil, err
	}
	if p := d.policies.partitioner; p != nil {
		d.mapping = route.Mapping{
			Plugin: p.name, Hash: p.hash, Params: p.params, Active: cmp.Or(d.config.ActivePartitions, d.Partitions),
			DerivesKey: p.info.DerivesKey, WantsHomes: p.info.WantsHomes, KeepsHomes: d.config.Cleanup.Compacts,
		}
	}
	if err = cmp.Or(d.checkCompaction(before), d.check(), d.checkReplicas(before, b.limits)); err != nil {
		d.policies.closeExcept(before.policies)
		return nil, err
	}
	return d, nil
}

// resolve finds the settings in effect. It may add to the topic's own, to keep a default from doing harm.
func (d *draft) resolve(before *topicView) (err error) {
	if d.config, err = catalog.Resolve(d.Over(d.from.defaults)); err != nil {
		return err
	}
	_, ownRuntime := d.Runtime[partitionerSetting]
	_, ownFile := d.File[partitionerSetting]
	switch {
	case d.config.Partitioner == "" && before.router != nil:
		// Only an explicit "none" ends routing.
		d.Runtime[partitionerSetting] = before.router.Plugin
		for name, value := range before.router.Params {
			d.Runtime[partitionParams+name] = value
		}
	case d.config.Partitioner != "" && !ownRuntime && !ownFile && before.router == nil && belongsToStreams(d.Name):
		d.Runtime[partitionerSetting] = catalog.NoPartitioner
	default:
		return nil
	}
	d.config, err = catalog.Resolve(d.Over(d.from.defaults))
	return err
}

// belongsToStreams reports whether Kafka Streams made a topic for itself. Its state depends on each record staying on
// the partition that it chose.
func belongsToStreams(name string) bool {
	return strings.HasSuffix(name, "-changelog") || strings.HasSuffix(name, "-repartition")
}

func (d *draft) check() error {
	switch active := d.config.ActivePartitions; {
	case d.Name == "" && active > 0:
		return refuseSetting(activeSetting, "%s belongs to one topic, and cannot be a default", activeSetting)
	case active > 0 && !d.mapping.Routed():
		return refuseSetting(activeSetting, "%s needs a partitioner, since producers choose among all partitions: set partitioner=sticky too", activeSetting)
	case active > d.Partitions:
		return refuseSetting(activeSetting, "%s is %d, but topic %s has %d partitions: grow it instead", activeSetting, active, d.Name, d.Partitions)
	case d.mapping.DerivesKey && !d.config.OrderAwaited:
		return refuseSetting(partitionerSetting, "plugin %s derives an order key that may span record keys. Clients send different record keys by "+
			"different lanes, and nothing says which was sent first. Either use what must stay in order (the tenant, say) as the record key, "+
			"or await each send that must come first and set order.awaited=true", d.mapping.Plugin)
	}
	return nil
}

func refuseSetting(name, format string, args ...any) error {
	return fault.About(fault.New(kerr.InvalidConfig, format, args...), name)
}

// ready completes the view of a topic that has become the draft.
func (d *draft) ready(router *route.Router) func(*topicView) {
	return func(view *topicView) { view.config, view.policies, view.router = d.config, d.policies, router }
}

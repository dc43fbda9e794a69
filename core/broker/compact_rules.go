package broker

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
)

// leftBehind is why no key of a compacted topic may change its partition.
const leftBehind = "a key that moves leaves its old value where no later record or tombstone reaches it"

// checkCompaction refuses what would move a compacted topic's keys.
func (d *draft) checkCompaction(before *topicView) error {
	switch {
	case !d.config.Cleanup.Compacts:
		return nil
	case d.mapping.DerivesKey:
		return refuseSetting(partitionerSetting, "plugin %s derives its own order key, which a compacted topic cannot have: %s", d.mapping.Plugin, leftBehind)
	case d.mapping.Routed() && d.mapping.Active < d.Partitions:
		return refuseSetting(activeSetting, "a compacted topic uses all of its partitions, so it cannot have %s=%d: %s", activeSetting, d.mapping.Active, leftBehind)
	case before.router != nil && !d.mapping.Routed():
		return refuseSetting(partitionerSetting, "a compacted topic cannot stop being routed, since producers would place its keys afresh: %s. "+
			"Keep the partitioner, or take compact out of cleanup.policy", leftBehind)
	}
	return nil
}

func keysSpanPartitions(name string) error {
	return fault.New(kerr.InvalidConfig, "topic %s cannot be both routed and compacted while some keys have records on several partitions: %s. "+
		"Wait until the older records are deleted, or copy the topic to a new one", name, leftBehind)
}

// checkReplicas refuses a new demand for more replicas than there are.
func (d *draft) checkReplicas(before *topicView, limits catalog.Limits) error {
	wanted := d.config.MinInSyncReplicas
	if wanted == 1 || limits.IgnoreReplication || (before.config != nil && before.config.MinInSyncReplicas == wanted) {
		return nil
	}
	return refuseSetting("min.insync.replicas", "min.insync.replicas=%d needs as many brokers, and Weir is one broker. %s", wanted, replicationAdvice)
}

const replicationAdvice = "For development, set " + catalog.IgnoreReplication + " = true under [broker] to accept it and keep one copy"

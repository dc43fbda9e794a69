package catalog

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// Limits are the broker-wide settings. They are fixed while the broker runs.
type Limits struct {
	AutoCreateTopics  bool
	DefaultPartitions int32
	MaxPartitions     int
	// OpenFiles is 0 until whoever starts the broker has derived it from the process's limit.
	OpenFiles                              int
	RetentionCheckEvery, GroupInitialDelay time.Duration
	// HandoffExemptGroups is patterns with commas between, in which * stands for any text.
	HandoffExemptGroups string
	MaxRequestBytes     int
	// MaxConnections is 0, for no limit, until it has been derived as OpenFiles is.
	MaxConnections int

	MaxProducerLanes, MaxTransactionalIDs, MaxTransactionBytes int

	TransactionMaxTimeout, TransactionalIDLifetime time.Duration

	IgnoreReplication    bool
	CompactionCheckEvery time.Duration
	CompactionKeyBytes   int
	Groups               GroupLimits

	// given has a bit for each row of brokerSettings that Set has changed.
	given uint64
}

// brokerSettings defines every broker-wide setting, in the manual's order.
var brokerSettings = append(table[Limits]{
	{
		name: "auto.create.topics.enable", form: either(TypeBoolean, "false", "true"), builtIn: "true",
		field: func(l *Limits) any { return &l.AutoCreateTopics },
		doc:   "Whether a client that asks for a missing topic may create it.",
	}, {
		name: "num.partitions", form: count(1, math.MaxInt32), builtIn: "1",
		field: func(l *Limits) any { return &l.DefaultPartitions },
		doc:   "The partition count of a topic that is created without one.",
	}, {
		name: "max.partitions", form: count(1, math.MaxInt32), builtIn: "1000000",
		field: func(l *Limits) any { return &l.MaxPartitions },
		doc:   "The most partitions that all topics may have together.",
	}, {
		name: "max.groups", form: count(1, math.MaxInt32), builtIn: "100000",
		field: func(l *Limits) any { return &l.Groups.MaxGroups },
		doc:   "The most groups, empty ones included.",
	}, {
		name: "group.max.size", form: count(1, math.MaxInt32), builtIn: "10000",
		field: func(l *Limits) any { return &l.Groups.MaxMembers },
		doc:   "The most members of one group, under either protocol.",
	}, {
		name: "max.group.bytes", form: size(1, math.MaxInt32), builtIn: "536870912",
		field: func(l *Limits) any { return &l.Groups.MaxBytes },
		doc:   "About the most memory that all groups may take for their members, subscriptions, assignments and offsets.",
	}, {
		name: "max.producer.lanes", form: count(1, math.MaxInt32), builtIn: "2000000",
		field: func(l *Limits) any { return &l.MaxProducerLanes },
		doc:   "The most pairs of an idempotent producer and a partition whose sequence numbers are remembered.",
	}, {
		name: "max.transactional.ids", form: count(1, math.MaxInt32), builtIn: "100000",
		field: func(l *Limits) any { return &l.MaxTransactionalIDs },
		doc:   "The most transactional ids that are remembered.",
	}, {
		name: "max.transaction.bytes", form: size(1, math.MaxInt32), builtIn: "134217728",
		field: func(l *Limits) any { return &l.MaxTransactionBytes },
		doc:   "About the most memory that all transactional ids may take, with the partitions and offsets of their open transactions.",
	}, {
		name: "max.open.files", form: count(0, math.MaxInt32), builtIn: "0",
		field: func(l *Limits) any { return &l.OpenFiles },
		doc:   "How many idle data files stay open. 0 takes a quarter of `ulimit -n`, from 16 to 65536.",
	}, {
		name: "max.connections", form: count(0, math.MaxInt32), builtIn: "0",
		field: func(l *Limits) any { return &l.MaxConnections },
		doc:   "The most Kafka connections, over all listeners. 0 takes what `ulimit -n` leaves, up to 32768.",
	}, {
		name: "log.retention.check.interval.ms", form: duration(1, 365*dayMillis), builtIn: "30000",
		field: func(l *Limits) any { return &l.RetentionCheckEvery },
		doc:   "How often retention policies are asked what to delete.",
	}, {
		name: "group.initial.rebalance.delay.ms", form: duration(0, dayMillis), builtIn: "250",
		field: func(l *Limits) any { return &l.GroupInitialDelay },
		doc:   "How long an empty group waits for more members before its first assignment.",
	}, {
		name: "transaction.max.timeout.ms", form: duration(1, dayMillis), builtIn: "900000",
		field: func(l *Limits) any { return &l.TransactionMaxTimeout },
		doc:   "The longest transaction timeout that a producer may ask for.",
	}, {
		name: "transactional.id.expiration.ms", form: duration(1, math.MaxInt32), builtIn: "604800000",
		field: func(l *Limits) any { return &l.TransactionalIDLifetime },
		doc:   "How long a transactional id is remembered after its last transaction.",
	}, {
		name: "socket.request.max.bytes", form: size(1<<10, math.MaxInt32), builtIn: "104857600",
		field: func(l *Limits) any { return &l.MaxRequestBytes },
		doc:   "The largest request. A larger one closes its connection.",
	}, {
		name: "handoff.exempt.groups", form: paramText, builtIn: "console-consumer-*",
		field: func(l *Limits) any { return &l.HandoffExemptGroups },
		doc:   "Groups that never commit, and so never wait at a handoff: names with commas between, in which `*` stands for any text.",
	}, {
		name: "log.cleaner.backoff.ms", form: duration(1, 365*dayMillis), builtIn: "15000",
		field: func(l *Limits) any { return &l.CompactionCheckEvery },
		doc:   "How long the broker pauses before it looks again for partitions to compact.",
	}, {
		name: "log.cleaner.dedupe.buffer.size", form: size(1<<10, math.MaxInt32), builtIn: "134217728",
		field: func(l *Limits) any { return &l.CompactionKeyBytes },
		doc:   "The most memory that compaction uses for keys. A partition with more new keys takes several passes.",
	}, {
		name: IgnoreReplication, form: either(TypeBoolean, "false", "true"), builtIn: "false",
		field: func(l *Limits) any { return &l.IgnoreReplication },
		doc:   "For development: accepts a replication factor or `min.insync.replicas` above 1. Each partition still has one replica.",
	},
	fixed[Limits]("default.replication.factor", "", TypeInt, "1", oneReplica),
}, groupBrokerSettings()...)

// DefaultLimits returns the built-in broker-wide settings.
func DefaultLimits() Limits {
	var limits Limits
	for _, row := range brokerSettings {
		row.store(&limits, row.name, row.builtIn)
	}
	return limits
}

// CheckLimitName refuses, with INVALID_CONFIG, a name that is no broker-wide setting.
func CheckLimitName(name string) error {
	switch {
	case brokerSettings.index(name) >= 0:
		return nil
	case topicSettings.index(TopicName(name)) >= 0:
		return invalidSetting("%.80q is a topic setting: give it as %.80q under [defaults]", name, TopicName(name))
	}
	return brokerSettings.unknown(name)
}

// Set changes one broker-wide setting. It refuses with INVALID_CONFIG.
func (l *Limits) Set(name, value string) error {
	if err := CheckLimitName(name); err != nil {
		return err
	}
	i := brokerSettings.index(name)
	value, err := brokerSettings[i].canonical(name, value)
	if err != nil {
		return err
	}
	brokerSettings[i].store(l, name, value)
	l.given |= 1 << i
	return nil
}

// Check checks the broker-wide settings against each other.
func (l Limits) Check() error {
	if int(l.DefaultPartitions) > l.MaxPartitions {
		return above("num.partitions", int64(l.DefaultPartitions), "max.partitions", int64(l.MaxPartitions))
	}
	return l.Groups.check()
}

// Describe lists every broker-wide setting by name.
func (l Limits) Describe() []Described {
	var all []Described
	for i, row := range brokerSettings {
		described := Described{
			Name: row.name, Value: row.builtIn, Source: SourceBuiltIn, Type: row.form.kind, Doc: row.doc, ReadOnly: true,
		}
		if row.field != nil {
			described.Value = spell(row.field(&l))
		}
		if l.given&(1<<i) != 0 {
			described.Source = SourceDefaultFile
			described.Synonyms = []Origin{{row.name, described.Value, SourceDefaultFile}}
		}
		described.Synonyms = append(described.Synonyms, Origin{row.name, row.builtIn, SourceBuiltIn})
		all = append(all, described)
	}
	return sortedByName(all)
}

// spell returns the canonical value of the field that pointer points at.
func spell(pointer any) string {
	if d, ok := pointer.(*time.Duration); ok {
		return strconv.FormatInt(d.Milliseconds(), 10)
	}
	return fmt.Sprint(reflect.ValueOf(pointer).Elem())
}

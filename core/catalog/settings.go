package catalog

import (
	"math"
	"slices"
	"time"

	"weir/core/policy"
)

// Config is a topic's settings, resolved.
type Config struct {
	SegmentBytes, SegmentMillis int64
	// RetentionMillis and RetentionBytes are -1 for no limit.
	RetentionMillis, RetentionBytes int64
	MaxMessageBytes                 int
	LogAppendTime                   bool
	// TimestampBeforeMaxMillis and TimestampAfterMaxMillis may be as large as math.MaxInt64.
	TimestampBeforeMaxMillis, TimestampAfterMaxMillis int64
	// Partitioner is "" if unset, NoPartitioner, NAME or NAME@HASH.
	Partitioner string
	// FlushPolicy and RetentionPolicy are NAME or NAME@HASH.
	FlushPolicy, RetentionPolicy                  string
	PartitionParams, FlushParams, RetentionParams policy.Params
	// FlushMessages and FlushMillis are a floor under the flush policy, and math.MaxInt64 for none.
	FlushMessages, FlushMillis int64
	// ActivePartitions is 0 for all.
	ActivePartitions int32
	OrderAwaited     bool
	LaneSettle       time.Duration

	Cleanup       Cleanup
	MinDirtyRatio float64
	// These three may be as large as math.MaxInt64.
	MinCompactionLagMillis, MaxCompactionLagMillis, DeleteRetentionMillis int64

	Compression                            Compression
	GzipLevel, LZ4Level, ZstdLevel         int32
	MaxRecordBytes                         int
	SegmentJitterMillis, SegmentIndexBytes int64
	IndexIntervalBytes                     int32
	Preallocate                            bool
	FileDeleteDelay                        time.Duration
	MinInSyncReplicas                      int32
}

// NoPartitioner is the partitioner of a topic that grows as on Kafka.
const NoPartitioner = "none"

// topicSettings defines every topic setting, in the manual's order.
var topicSettings = slices.Concat(table[Config]{
	{
		name: "partitioner", form: pluginName,
		field: func(c *Config) any { return &c.Partitioner },
		doc: "The plugin that places each key, so that keys stay in order when the topic grows: `sticky`, `spread`, `murmur2`, a loaded " +
			"plugin, or `none` to grow as Kafka does. While it is unset, a topic that holds keyed records cannot grow.",
	}, {
		name: "partition.param.", paramsOf: "partitioner", form: paramText,
		field: func(c *Config) any { return &c.PartitionParams },
		doc:   "A parameter of the partitioner.",
	}, {
		name: "partitions.active", form: count(0, math.MaxInt32), builtIn: "0",
		field: func(c *Config) any { return &c.ActivePartitions },
		doc: "How many of a routed topic's partitions take new records; 0 is all. The rest stay readable until " +
			"retention empties them. Growth clears it.",
	}, {
		name: "order.awaited", form: either(TypeBoolean, "false", "true"), builtIn: "false",
		field: func(c *Config) any { return &c.OrderAwaited },
		doc: "Says that producers await each send that must come before one with another record key. A partitioner " +
			"that derives its own order key needs it.",
	}, {
		name: "lane.settle.ms", form: duration(0, 30_000), builtIn: "2000",
		field: func(c *Config) any { return &c.LaneSettle },
		doc: "After a producer learns a new partition count, how long one of its old lanes must be quiet before the " +
			"records that left it are stored.",
	}, {
		name: "flush.policy", form: pluginName, builtIn: "durable",
		field: func(c *Config) any { return &c.FlushPolicy },
		doc: "When records are synced: `durable` acknowledges after the sync, `interval` acknowledges at once and " +
			"syncs soon, and `os` leaves the sync to the kernel, as Kafka does. It may also name a loaded plugin.",
	}, {
		name: "flush.param.", paramsOf: "flush.policy", form: paramText,
		field: func(c *Config) any { return &c.FlushParams },
		doc:   "A parameter of the flush policy.",
	}, {
		name: "flush.messages", synonym: "log.flush.interval.messages", form: count(1, math.MaxInt64), builtIn: "9223372036854775807",
		field: func(c *Config) any { return &c.FlushMessages },
		doc:   "Under any flush policy, a write that leaves the topic with this many unsynced records waits for a sync.",
	}, {
		name: "flush.ms", synonym: "log.flush.interval.ms", form: duration(0, math.MaxInt64), builtIn: "9223372036854775807",
		field: func(c *Config) any { return &c.FlushMillis },
		doc:   "Under any flush policy, a sync begins at most this long after a write.",
	}, {
		name: "retention.policy", form: pluginName, builtIn: "kafka",
		field: func(c *Config) any { return &c.RetentionPolicy },
		doc: "When records are deleted: `kafka` follows `retention.ms` and `retention.bytes`, and `consumed` deletes what " +
			"every group has committed past. It may also name a loaded plugin.",
	}, {
		name: "retention.param.", paramsOf: "retention.policy", form: paramText,
		field: func(c *Config) any { return &c.RetentionParams },
		doc:   "A parameter of the retention policy.",
	}, {
		name: "retention.ms", synonym: "log.retention.ms", form: duration(-1, math.MaxInt64), builtIn: "604800000",
		field: func(c *Config) any { return &c.RetentionMillis },
		doc:   "Under the `kafka` policy, a segment is deleted once its newest record is this old. -1 sets no limit.",
	}, {
		name: "retention.bytes", synonym: "log.retention.bytes", form: size(-1, math.MaxInt64), builtIn: "-1",
		field: func(c *Config) any { return &c.RetentionBytes },
		doc:   "Under the `kafka` policy, a partition's oldest segment is deleted if the rest hold at least this much. -1 sets no limit.",
	}, {
		name: "segment.bytes", synonym: "log.segment.bytes", form: size(1<<10, math.MaxInt32), builtIn: "1073741824",
		field: func(c *Config) any { return &c.SegmentBytes },
		doc:   "The size at which a partition starts a new segment file.",
	}, {
		name: "segment.ms", synonym: "log.roll.ms", form: duration(1, math.MaxInt64), builtIn: "604800000",
		field: func(c *Config) any { return &c.SegmentMillis },
		doc:   "The age at which a partition starts a new segment file.",
	}, {
		name: "max.message.bytes", synonym: "message.max.bytes", form: size(0, math.MaxInt32), builtIn: "1048588",
		field: func(c *Config) any { return &c.MaxMessageBytes },
		doc:   "The largest record batch that a producer may send, measured after compression.",
	}, {
		name: "message.timestamp.type", synonym: "log.message.timestamp.type",
		form: either(TypeString, "CreateTime", "LogAppendTime"), builtIn: "CreateTime",
		field: func(c *Config) any { return &c.LogAppendTime },
		doc:   "Whether a record keeps the producer's timestamp or takes the broker's.",
	}, {
		name: "message.timestamp.before.max.ms", synonym: "log.message.timestamp.before.max.ms",
		form: duration(0, math.MaxInt64), builtIn: "9223372036854775807",
		field: func(c *Config) any { return &c.TimestampBeforeMaxMillis },
		doc:   "Under `CreateTime`, how far a record's timestamp may lie behind the broker's clock.",
	}, {
		name: "message.timestamp.after.max.ms", synonym: "log.message.timestamp.after.max.ms",
		form: duration(0, math.MaxInt64), builtIn: "3600000",
		field: func(c *Config) any { return &c.TimestampAfterMaxMillis },
		doc:   "Under `CreateTime`, how far a record's timestamp may lie ahead of the broker's clock.",
	},
}, cleanupSettings, fileSettings, replicaSettings)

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

	MaxProducerLanes, MaxTransactionalIDs int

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
		name: "max.producer.lanes", form: count(1, math.MaxInt32), builtIn: "2000000",
		field: func(l *Limits) any { return &l.MaxProducerLanes },
		doc:   "The most pairs of an idempotent producer and a partition whose sequence numbers are remembered.",
	}, {
		name: "max.transactional.ids", form: count(1, math.MaxInt32), builtIn: "100000",
		field: func(l *Limits) any { return &l.MaxTransactionalIDs },
		doc:   "The most transactional ids that are remembered.",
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
	},
	{
		name: "handoff.exempt.groups", form: paramText, builtIn: "console-consumer-*",
		field: func(l *Limits) any { return &l.HandoffExemptGroups },
		doc:   "Groups that never commit, and so never wait at a handoff: names with commas between, in which `*` stands for any text.",
	},
	{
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

const (
	oneReplica      = "Each partition has one replica"
	noRemoteStorage = "Weir has no tiered storage"
)

// refusals are the Kafka settings that would do nothing here.
var refusals = []struct {
	reason string
	names  []string
}{
	{"Weir has one record format, that of Kafka 0.11 and later", []string{
		"message.downconversion.enable", "message.format.version"}},
	{"Use message.timestamp.before.max.ms and message.timestamp.after.max.ms", []string{
		"message.timestamp.difference.max.ms"}},
	{"Use retention.ms, which also takes a value such as 7d", []string{"log.retention.hours", "log.retention.minutes"}},
	{"Use segment.ms, which also takes a value such as 7d", []string{"log.roll.hours"}},
}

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

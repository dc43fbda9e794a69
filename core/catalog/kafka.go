package catalog

import (
	"math"
	"slices"
	"strings"

	"weir/core/batch"
)

// Cleanup says how a topic sheds records. With neither set, it keeps them all.
type Cleanup struct{ Compacts, Deletes bool }

func cleanupOf(list string) Cleanup {
	return Cleanup{Compacts: strings.Contains(list, "compact"), Deletes: strings.Contains(list, "delete")}
}

// Compression is the codec that a topic stores batches in, unless it takes them as the producer sent them.
type Compression struct {
	Forced bool
	Codec  batch.Codec
}

// codecNames are in the order of the codecs' numbers.
var codecNames = []string{"uncompressed", "gzip", "snappy", "lz4", "zstd"}

func compressionOf(name string) Compression {
	number := slices.Index(codecNames, name)
	return Compression{Forced: number >= 0, Codec: batch.Codec(max(number, 0))}
}

// Recompression returns the codec that the topic forces on batches, if it does, with its level.
func (c *Config) Recompression() batch.Compression {
	levels := [...]int32{batch.Gzip: c.GzipLevel, batch.LZ4: c.LZ4Level, batch.Zstd: c.ZstdLevel}
	return batch.Compression{Codec: c.Compression.Codec, Level: levels[c.Compression.Codec]}
}

// IgnoreReplication is the broker setting under which a topic may ask for more replicas than it gets.
const IgnoreReplication = "ignore.replication.factor"

// cleanupSettings are the topic settings of compaction.
var cleanupSettings = table[Config]{
	{
		name: "cleanup.policy", synonym: "log.cleanup.policy", form: listOf("delete", "compact"), builtIn: "delete",
		field: func(c *Config) any { return &c.Cleanup },
		doc: "`delete` lets the retention policy delete old segments. `compact` removes each record that a later one with " +
			"the same key replaces. With neither, all records are kept.",
	}, {
		name: "min.cleanable.dirty.ratio", synonym: "log.cleaner.min.cleanable.ratio", form: fraction, builtIn: "0.5",
		field: func(c *Config) any { return &c.MinDirtyRatio },
		doc:   "A partition is compacted once more than this share of its closed segments is new since the last time.",
	}, {
		name: "min.compaction.lag.ms", synonym: "log.cleaner.min.compaction.lag.ms", form: duration(0, math.MaxInt64), builtIn: "0",
		field: func(c *Config) any { return &c.MinCompactionLagMillis },
		doc:   "A segment is not compacted until its newest record is this old.",
	}, {
		name: "max.compaction.lag.ms", synonym: "log.cleaner.max.compaction.lag.ms",
		form: duration(1, math.MaxInt64), builtIn: "9223372036854775807",
		field: func(c *Config) any { return &c.MaxCompactionLagMillis },
		doc:   "A segment that was started this long ago is closed and compacted, however little is new.",
	}, {
		name: "delete.retention.ms", synonym: "log.cleaner.delete.retention.ms", form: duration(0, math.MaxInt64), builtIn: "86400000",
		field: func(c *Config) any { return &c.DeleteRetentionMillis },
		doc:   "How long a tombstone stays after compaction first reaches it.",
	},
}

// fileSettings are the topic settings that shape what is on disk.
var fileSettings = table[Config]{
	{
		name: "compression.type", form: oneOf(append([]string{"producer"}, codecNames...)...), builtIn: "producer",
		field: func(c *Config) any { return &c.Compression },
		doc:   "The codec that batches are stored in. `producer` keeps the one that each came in.",
	}, {
		name: "compression.gzip.level", form: gzipLevel(), builtIn: "-1",
		field: func(c *Config) any { return &c.GzipLevel },
		doc:   "The level under `compression.type=gzip`. -1 is the codec's default.",
	}, {
		name: "compression.lz4.level", form: count(1, 17), builtIn: "9",
		field: func(c *Config) any { return &c.LZ4Level },
		doc:   "The level under `compression.type=lz4`. As on Kafka, 9 selects the fast compressor.",
	}, {
		name: "compression.zstd.level", form: count(-131072, 22), builtIn: "3",
		field: func(c *Config) any { return &c.ZstdLevel },
		doc:   "The level under `compression.type=zstd`. There are four steps: up to 2, 3 to 5, 6 to 9, and 10 or more.",
	}, {
		name: "max.decompressed.message.bytes", form: size(1, math.MaxInt32-8), builtIn: "2147483639",
		field: func(c *Config) any { return &c.MaxRecordBytes },
		doc:   "The largest record that a producer may send in a compressed batch, measured before compression.",
	}, {
		name: "segment.jitter.ms", synonym: "log.roll.jitter.ms", form: duration(0, math.MaxInt64), builtIn: "0",
		field: func(c *Config) any { return &c.SegmentJitterMillis },
		doc:   "Up to this much is taken off `segment.ms` for each segment, so that partitions do not roll together.",
	}, {
		name: "index.interval.bytes", synonym: "log.index.interval.bytes", form: size(0, math.MaxInt32), builtIn: "16384",
		field: func(c *Config) any { return &c.IndexIntervalBytes },
		doc:   "The distance between the index entries of a new segment. Kafka's default is 4096.",
	}, {
		name: "segment.index.bytes", synonym: "log.index.size.max.bytes", form: size(4, math.MaxInt32), builtIn: "10485760",
		field: func(c *Config) any { return &c.SegmentIndexBytes },
		doc:   "The size of its index at which a partition starts a new segment file. An entry takes 24 bytes.",
	}, {
		name: "preallocate", synonym: "log.preallocate", form: either(TypeBoolean, "false", "true"), builtIn: "false",
		field: func(c *Config) any { return &c.Preallocate },
		doc:   "Whether a new segment file asks the file system for `segment.bytes` at once. Only Linux is asked.",
	}, {
		name: "file.delete.delay.ms", synonym: "log.segment.delete.delay.ms", form: duration(0, 365*dayMillis), builtIn: "0",
		field: func(c *Config) any { return &c.FileDeleteDelay },
		doc:   "How long a deleted segment's file stays on disk, unless the broker stops first. Kafka's default is 60000.",
	},
}

// replicaSettings are the topic settings of what takes more than one broker.
var replicaSettings = table[Config]{
	{
		name: "min.insync.replicas", form: count(1, math.MaxInt32), builtIn: "1",
		field: func(c *Config) any { return &c.MinInSyncReplicas },
		doc:   oneReplica + ", so more than 1 is refused unless the broker sets `" + IgnoreReplication + "`.",
	},
	fixed[Config]("unclean.leader.election.enable", "", TypeBoolean, "false", oneReplica),
	fixed[Config]("leader.replication.throttled.replicas", "", TypeList, "", oneReplica),
	fixed[Config]("follower.replication.throttled.replicas", "", TypeList, "", oneReplica),
	fixed[Config]("remote.storage.enable", "", TypeBoolean, "false", noRemoteStorage),
	fixed[Config]("remote.log.copy.disable", "", TypeBoolean, "false", noRemoteStorage),
	fixed[Config]("remote.log.delete.on.disable", "", TypeBoolean, "false", noRemoteStorage),
	fixed[Config]("remote.copy.lag.ms", "", TypeLong, "0", noRemoteStorage),
	fixed[Config]("remote.copy.lag.bytes", "", TypeLong, "-1", noRemoteStorage),
	fixed[Config]("local.retention.ms", "log.local.retention.ms", TypeLong, "-2", noRemoteStorage),
	fixed[Config]("local.retention.bytes", "log.local.retention.bytes", TypeLong, "-2", noRemoteStorage),
	fixed[Config]("errors.deadletterqueue.group.enable", "", TypeBoolean, "false", "Weir has no share groups"),
}

func gzipLevel() form {
	f := count(-1, 9)
	inRange := f.read
	f.summary, f.read = "-1, or a whole number from 1 to 9", func(value string) (string, bool) {
		level, ok := inRange(value)
		return level, ok && level != "0"
	}
	return f
}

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

package catalog

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/policy"
)

func TestCanonicalSpellings(t *testing.T) {
	for _, c := range [][3]string{
		{"segment.bytes", "1024", "1024"},
		{"segment.bytes", "1 GiB", "1073741824"},
		{"segment.bytes", " 1.5mib ", "1572864"},
		{"retention.bytes", "100 MB", "100000000"},
		{"retention.bytes", "-1", "-1"},
		{"retention.ms", "7d", "604800000"},
		{"retention.ms", "0.5 h", "1800000"},
		{"retention.ms", "15m", "900000"},
		{"retention.ms", "+010", "10"},
		{"retention.ms", "9223372036854775807", "9223372036854775807"},
		{"message.timestamp.type", "logappendtime", "LogAppendTime"},
		{"preallocate", "FALSE", "false"},
		{"cleanup.policy", "compact, delete,compact", "compact,delete"},
		{"cleanup.policy", "", ""},
		{"min.cleanable.dirty.ratio", ".010", "0.01"},
		{"partitioner", "mine@AB12", "mine@ab12"},
		{"flush.param.ms", " 7d ", "7d"},
	} {
		if got, err := Canonical(c[0], c[1]); err != nil || got != c[2] {
			t.Errorf("%s=%q gives %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestCanonicalRefusals(t *testing.T) {
	long := strings.Repeat("9", 1<<20)
	for _, c := range [][3]string{
		{"segment.bytes", "1023", "from 1024 to 2147483647"},
		{"segment.bytes", "2 GiB", "from 1024 to 2147483647"},
		{"segment.bytes", "1,5 MiB", "a size"},
		{"segment.bytes", "10M", "such as 512 KiB"},
		{"segment.bytes", "7d", "a size"},
		{"retention.bytes", "99999999 TiB", "a size"},
		{"retention.bytes", "GiB", "a size"},
		{"retention.ms", "1M", "a duration"},
		{"retention.ms", "-2", "-1 or more"},
		{"retention.ms", "1.5", "a duration"},
		{"retention.ms", "0.5ms", "a duration"},
		{"retention.ms", "1h30m", "one unit"},
		{"retention.ms", "9223372036854775808", "a duration"},
		{"retention.ms", "", "a duration"},
		{"retention.ms", long + "d", "a duration"},
		{"message.timestamp.type", "Now", "CreateTime or LogAppendTime"},
		{"cleanup.policy", "compact,", "any of delete and compact"},
		{"compression.type", "brotli", "one of producer"},
		{"compression.gzip.level", "0", "from 1 to 9"},
		{"min.cleanable.dirty.ratio", "NaN", "from 0 to 1"},
		{"local.retention.ms", "5", "no tiered storage"},
		{"partitioner", "../mine", "a plugin's name"},
		{"partitioner", "mine@", "NAME@HASH"},
		{"partitioner", "mine@xyz", "NAME@HASH"},
		{"flush.param.", "1", "names no parameter"},
		{"flush.param.ms", "\x1b[2J", `"\x1b[2J"`},
		{"flush.param.ms", long, "4096 bytes"},
		{"message.format.version", "1", "one record format"},
		{"retention.sm", "1", `nearest valid name is "retention.ms"`},
		{"RETENTION_MS", "1", `nearest valid name is "retention.ms"`},
		{"flush.params.ms", "1", `nearest valid name is "flush.param.ms"`},
		{"log.retention.ms", "1", `"retention.ms"`},
		{"num.partitions", "1", "[broker]"},
		{long, "1", "unknown setting"},
	} {
		_, err := Canonical(c[0], c[1])
		if !errors.Is(err, kerr.InvalidConfig) || !strings.Contains(err.Error(), c[2]) || len(err.Error()) > 400 {
			t.Errorf("%.40s=%.40q gives %.500v; want a short INVALID_CONFIG with %q", c[0], c[1], err, c[2])
		}
	}
}

func TestBuiltInDefaults(t *testing.T) {
	const week = 7 * 24 * 3600 * 1000
	want := &Config{
		SegmentBytes: 1 << 30, SegmentMillis: week, RetentionMillis: week, RetentionBytes: -1, MaxMessageBytes: 1048588,
		TimestampBeforeMaxMillis: math.MaxInt64, TimestampAfterMaxMillis: 3600000,
		FlushMessages: math.MaxInt64, FlushMillis: math.MaxInt64, FlushPolicy: "durable", RetentionPolicy: "kafka", LaneSettle: 2 * time.Second,
		Cleanup: Cleanup{Deletes: true}, MinDirtyRatio: 0.5, MaxCompactionLagMillis: math.MaxInt64, DeleteRetentionMillis: week / 7,
		GzipLevel: -1, LZ4Level: 9, ZstdLevel: 3, MaxRecordBytes: 2147483639, SegmentIndexBytes: 10 << 20, IndexIntervalBytes: 16 << 10,
		MinInSyncReplicas: 1,
	}
	if got, err := Resolve(Layers{}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	limits := Limits{
		AutoCreateTopics: true, DefaultPartitions: 1, MaxPartitions: 1_000_000, MaxRequestBytes: 100 << 20,
		CompactionCheckEvery: 15 * time.Second, CompactionKeyBytes: 128 << 20,
		RetentionCheckEvery: 30 * time.Second, GroupInitialDelay: 250 * time.Millisecond, HandoffExemptGroups: "console-consumer-*",
		TransactionMaxTimeout: 15 * time.Minute, TransactionalIDLifetime: 7 * 24 * time.Hour,
		MaxProducerLanes: 2_000_000, MaxTransactionalIDs: 100_000, MaxTransactionBytes: 128 << 20,
		Groups: GroupLimits{
			MaxGroups: 100_000, MaxMembers: 10_000, MaxBytes: 512 << 20,
			Default: GroupTiming{45 * time.Second, 5 * time.Second, 100 * time.Millisecond},
			Min:     GroupTiming{45 * time.Second, 5 * time.Second, 0}, Max: GroupTiming{time.Minute, 15 * time.Second, 15 * time.Second},
			MinClassicSession: 6 * time.Second, MaxClassicSession: 30 * time.Minute, OffsetRetentionMinutes: 7 * 24 * 60, OffsetCheckEvery: 10 * time.Minute,
		},
	}
	if got := DefaultLimits(); got != limits {
		t.Errorf("got %+v", got)
	}
}

func TestEachFieldHasOneRow(t *testing.T) {
	checkRows(t, topicSettings)
	checkRows(t, brokerSettings)
	checkRows(t, groupSettings)
}

func checkRows[T any](t *testing.T, rows table[T]) {
	var target T
	owners := map[any]int{}
	for _, row := range rows {
		if row.field != nil {
			owners[row.field(&target)]++
		}
		if got, _ := row.form.read(row.builtIn); got != row.builtIn {
			t.Errorf("the default of %s is %q, not the canonical %q", row.name, row.builtIn, got)
		}
		if got := TopicName(BrokerName(row.name)); got != row.name {
			t.Errorf("%s comes back from its synonym as %s", row.name, got)
		}
	}
	checkOwners(t, reflect.ValueOf(&target).Elem(), owners)
}

func checkOwners(t *testing.T, target reflect.Value, owners map[any]int) {
	for field, value := range target.Fields() {
		if value.Kind() == reflect.Struct && owners[value.Addr().Interface()] == 0 {
			checkOwners(t, value, owners)
		} else if field.IsExported() && owners[value.Addr().Interface()] != 1 {
			t.Errorf("%s.%s has %d rows", target.Type(), field.Name, owners[value.Addr().Interface()])
		}
	}
}

func describedAs(all []Described, name string) Described {
	return all[slices.IndexFunc(all, func(d Described) bool { return d.Name == name })]
}

func TestTheStrongestLayerWins(t *testing.T) {
	layers := Layers{
		Topic: Values{"retention.ms": "1"}, TopicFile: Values{"retention.ms": "2"},
		Default: Values{"retention.ms": "3"}, DefaultFile: Values{"retention.ms": "4"},
	}
	origins := []Origin{
		{"retention.ms", "1", SourceTopic}, {"retention.ms", "2", SourceTopicFile},
		{"log.retention.ms", "3", SourceDefault}, {"log.retention.ms", "4", SourceDefaultFile},
		{"log.retention.ms", "604800000", SourceBuiltIn},
	}
	for i, values := range layers.bySource() {
		config, err := Resolve(layers)
		got := describedAs(Describe(layers), "retention.ms")
		if err != nil || config.RetentionMillis != int64(i+1) || got.Value != origins[i].Value ||
			got.Source != origins[i].Source || !slices.Equal(got.Synonyms, origins[i:]) {
			t.Errorf("without the first %d layers: %+v, %+v, %v", i, config, got, err)
		}
		clear(values)
	}
}

func TestParametersFollowTheirPolicy(t *testing.T) {
	defaults := Values{"flush.policy": "interval", "flush.param.ms": "100", "flush.param.bytes": "5"}
	for _, c := range []struct {
		topic Values
		want  policy.Params
	}{
		{nil, policy.Params{"ms": "100", "bytes": "5"}},
		{Values{"flush.param.ms": "7"}, policy.Params{"ms": "7", "bytes": "5"}},
		{Values{"flush.policy": "interval@ab"}, policy.Params{"ms": "100", "bytes": "5"}},
		{Values{"flush.policy": "durable"}, nil},
		{Values{"flush.policy": "mine", "flush.param.ms": "7"}, policy.Params{"ms": "7"}},
	} {
		config, err := Resolve(Layers{Topic: c.topic, DefaultFile: defaults})
		if err != nil || !reflect.DeepEqual(config.FlushParams, c.want) {
			t.Errorf("%v gives %+v, %v; want %v", c.topic, config, err, c.want)
		}
	}
}

func TestResolveRefusals(t *testing.T) {
	for _, layers := range []Layers{
		{Topic: Values{"partition.param.field": "tenant"}},
		{Topic: Values{"partition.param.field": "tenant", "partitioner": "none"}},
		{Topic: Values{"retention.ms": "1"}, Default: Values{"retention.ms": "soon"}},
		{Topic: Values{"min.compaction.lag.ms": "2", "max.compaction.lag.ms": "1"}},
		{TopicFile: Values{"colour": "red"}},
	} {
		if _, err := Resolve(layers); !errors.Is(err, kerr.InvalidConfig) {
			t.Errorf("%+v gives %v", layers, err)
		}
	}
}

func TestLimitsShowTheirSource(t *testing.T) {
	limits := DefaultLimits()
	if err := errors.Join(limits.Set("num.partitions", "1"), limits.Set("log.retention.check.interval.ms", "2s")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []Origin{
		{"num.partitions", "1", SourceDefaultFile},
		{"log.retention.check.interval.ms", "2000", SourceDefaultFile},
		{"auto.create.topics.enable", "true", SourceBuiltIn},
	} {
		if got := describedAs(limits.Describe(), want.Name); got.Value != want.Value || got.Source != want.Source || !got.ReadOnly {
			t.Errorf("got %+v; want %+v", got, want)
		}
	}
}

func TestTopicNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"a.B_c-1": true, "...": true, strings.Repeat("x", 249): true,
		"": false, ".": false, "..": false, "a/b": false, "a b": false, "é": false, strings.Repeat("x", 250): false,
	} {
		if err := CheckTopicName(name); valid && err != nil || !valid && !errors.Is(err, kerr.InvalidTopicException) {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

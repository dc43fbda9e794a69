//go:build compat

package languages

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"weir/core/policy"
	"weir/plugins"
	"weir/sdk"
	"weir/tests/harness"
)

func wantWords(t *testing.T, got any, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is missing from: %v", want, got)
		}
	}
}

func TestPartitionerSDK(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		var log bytes.Buffer
		options := plugins.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}
		module := compile(t, buildProbe(t, policy.KindPartitioner, language), options)
		harness.Must(t, module.Check())
		wantWords(t, module.Info(), "{partitioner [{shift int -3 a number} {scale float 1.5 a fraction} "+
			"{loud bool true a switch} {header string tenant a text}] true true")
		_, err := module.Partitioner(policy.Params{"shift": "101"})
		wantWords(t, err, "shift is too large")

		byDefault, err := module.Partitioner(nil)
		harness.Must(t, err)
		checkKeys(t, byDefault, "tenant")
		checkPlace(t, byDefault, -3, 150, 1)
		given, err := module.Partitioner(policy.Params{"shift": "-5000000000", "scale": "0.25", "loud": "false", "header": "région"})
		harness.Must(t, err)
		checkPlace(t, given, -5000000000, 25, 0)
		checkKeys(t, given, "région")

		place := func(key string) error {
			return given.Place(&policy.Placement{Partitions: 1, Keys: [][]byte{[]byte(key)}, Homes: []int32{-1}, Answers: []int32{0}})
		}
		wantWords(t, place("far"), "answered 2147483647")
		wantWords(t, place("fail"), "no tenant")
		stack := map[string][]string{"rust": {"src/lib.rs:", "plugin::give_up", "place_each"}, "c": {".give_up(", "serve_place"}}
		wantWords(t, &log, append(stack[language], "giving up")...)
	})
}

// checkKeys also sends ever larger records, up to the limit, so that the plugin has to find more room.
func checkKeys(t *testing.T, partitioner policy.Partitioner, header string) {
	random := rand.New(rand.NewPCG(1, 1))
	var records []policy.Record
	for i := range 2000 {
		records = append(records, policy.Record(randomRecord(random)))
		if i%200 == 0 {
			records = append(records, policy.Record{Value: bytes.Repeat([]byte{byte(i)}, 30_000<<(i/200))})
		}
	}
	keys := make([][]byte, len(records))
	harness.Must(t, partitioner.Keys(records, keys))
	for i, record := range records {
		if want := probeKey(sdk.Record(record), header); !sameBytes(keys[i], want) {
			t.Fatalf("record %d has the key %.40q, not %.40q", i, keys[i], want)
		}
	}
}

// checkPlace compares the plugin's hashes with the Go SDK's, which golden values pin.
func checkPlace(t *testing.T, partitioner policy.Partitioner, params ...int64) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, partitions := range []int{1, 7, 1000, 1<<31 - 1} {
		p := policy.Placement{Partitions: int32(partitions), Previous: 5, Answers: make([]int32, 1001)}
		for i := range p.Answers {
			p.Keys, p.Homes = append(p.Keys, randomBytes(random, i%40)), append(p.Homes, int32(i%5-1))
		}
		harness.Must(t, partitioner.Place(&p))
		for i, key := range p.Keys {
			numbers := []int64{int64(sdk.Hash(key)), int64(sdk.Jump(sdk.Hash(key), partitions)), int64(sdk.Murmur2(key)),
				int64(sdk.JavaPartition(key, partitions)), int64(p.Homes[i]), int64(p.Previous)}
			if want := fold(append(numbers, params...)...) % int64(partitions); int64(p.Answers[i]) != want {
				t.Fatalf("%x went to %d of %d, not %d", key, p.Answers[i], partitions, want)
			}
		}
	}
}

func TestFlushSDK(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		flush, err := compile(t, buildProbe(t, policy.KindFlush, language), plugins.Options{}).Flush(nil)
		harness.Must(t, err)
		within := time.Duration(fold(1<<40, 2, 3<<33, 4, 5))
		for acks, want := range map[int16]policy.FlushPlan{
			-1: {SyncWithin: within, Wait: true}, 0: {SyncWithin: policy.Never}, 1: {SyncWithin: within, WriteBehind: true},
		} {
			plan, err := flush.Decide(policy.Unsynced{Bytes: 1 << 40, Records: 2, Age: 3 << 33, WriteBytes: 4, WriteRecords: 5, Acks: acks})
			if err != nil || plan != want {
				t.Errorf("acks=%d: got %+v, %v, want %+v", acks, plan, err, want)
			}
		}
	})
}

func TestRetentionSDK(t *testing.T) {
	eachLanguage(t, func(t *testing.T, language string) {
		retention, err := compile(t, buildProbe(t, policy.KindRetention, language), plugins.Options{}).Retention(nil)
		harness.Must(t, err)
		p := policy.Partition{Now: 1 << 41, Start: 2, End: 3, RetentionMillis: -1, RetentionBytes: 5, FreeDiskBytes: 6, TotalDiskBytes: 7}
		var segments []int64
		for i := range int64(100) {
			want := policy.RetentionPlan{Start: fold(1<<41, 2, 3, -1, 5, 6, 7), CapBytes: fold(append(segments, p.Committed...)...)}
			if plan, err := retention.Retain(&p); err != nil || plan != want {
				t.Fatalf("%d segments: got %+v, %v, want %+v", i, plan, err, want)
			}
			p.Segments = append(p.Segments, policy.Segment{Base: i, End: i + 1, Bytes: i << 32, Created: -i, Newest: 9})
			segments = append(segments, i, i+1, i<<32, -i, 9)
			p.Committed = []int64{i, -1, 8}[:i%4]
		}
	})
}

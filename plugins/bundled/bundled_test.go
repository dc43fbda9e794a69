package bundled_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/policy"
	"weir/plugins"
)

var native = plugins.NewHost(plugins.Options{}).Bundled()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const keyCount = 20_000

// place asks where "key-0" and so on go. Homes may be nil.
func place(name string, homes []int32, previous, partitions int32) []int32 {
	p := policy.Placement{Partitions: partitions, Previous: previous, Homes: homes, Answers: make([]int32, keyCount)}
	for i := range keyCount {
		p.Keys = append(p.Keys, fmt.Append(nil, "key-", i))
	}
	if homes == nil {
		p.Homes = slices.Repeat([]int32{policy.NoHome}, keyCount)
	}
	must(0, must(native[name].Partitioner(nil)).Place(&p))
	return p.Answers
}

func roundRobin(partitions int32) (homes []int32) {
	for i := range int32(keyCount) {
		homes = append(homes, i%partitions)
	}
	return homes
}

// These digests must never change: an upgrade would move keys without a cut.
func TestPlacementsArePinned(t *testing.T) {
	for name, want := range map[string]string{"sticky": "027f1e7362b617e2", "spread": "0d597059e967f550", "murmur2": "a6d2092c1a90611d"} {
		digest := sha256.New()
		for _, counts := range [][2]int32{{1, 1}, {4, 4}, {4, 6}, {7, 64}, {64, 1000}, {12, 5}} {
			previous, partitions := counts[0], counts[1]
			fmt.Fprint(digest, place(name, nil, previous, partitions), place(name, roundRobin(min(previous, partitions)), previous, partitions))
		}
		if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != want {
			t.Errorf("the placements of %s have the digest %s, not %s", name, got, want)
		}
	}
}

func TestNewKeysGoWhereAJavaCompatibleClientPutsThem(t *testing.T) {
	client := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	for _, name := range []string{"sticky", "spread", "murmur2"} {
		for i, got := range place(name, nil, 4, 13) {
			if want := client.Partition(&kgo.Record{Key: fmt.Append(nil, "key-", i)}, 13); int(got) != want {
				t.Fatalf("%s puts key-%d on %d, not %d", name, i, got, want)
			}
		}
	}
}

func TestSpreadMovesItsShareToTheNewPartitionsAndStickyNothing(t *testing.T) {
	for _, counts := range [][2]int32{{1, 2}, {4, 5}, {4, 8}, {3, 64}, {60, 64}, {8, 8}} {
		from, to := counts[0], counts[1]
		for _, homes := range [][]int32{roundRobin(from), place("murmur2", nil, from, from), make([]int32, keyCount)} {
			moved := 0
			for i, partition := range place("spread", homes, from, to) {
				if partition >= from {
					moved++
				} else if partition != homes[i] {
					t.Fatalf("from %d to %d, key-%d moves between the old partitions", from, to, i)
				}
			}
			if share, want := float64(moved)/keyCount, float64(to-from)/float64(to); math.Abs(share-want) > 0.015 {
				t.Errorf("from %d to %d, %.3f of the keys move, not %.3f", from, to, share, want)
			}
			if !slices.Equal(place("sticky", homes, from, to), homes) {
				t.Errorf("from %d to %d, sticky moves a key", from, to)
			}
		}
	}
}

func threeSegments() *policy.Partition {
	return &policy.Partition{Now: 4000, End: 30, Segments: []policy.Segment{
		{Base: 0, End: 10, Bytes: 100, Newest: 1000},
		{Base: 10, End: 20, Bytes: 100, Newest: 2000},
		{Base: 20, End: 30, Bytes: 100, Newest: 3000},
	}}
}

func TestKafkaRetention(t *testing.T) {
	kafka, p := must(native["kafka"].Retention(nil)), threeSegments()
	for _, c := range []struct{ millis, bytes, start int64 }{
		{-1, -1, 0}, {3000, -1, 0}, {2999, -1, 10}, {999, -1, 30}, {-1, 201, 0}, {-1, 200, 10}, {-1, 0, 30}, {1500, 200, 20},
	} {
		if p.RetentionMillis, p.RetentionBytes = c.millis, c.bytes; must(kafka.Retain(p)).Start != c.start {
			t.Errorf("%+v: starts at %d", c, must(kafka.Retain(p)).Start)
		}
	}
}

func TestConsumedRetention(t *testing.T) {
	for _, c := range []struct {
		params    policy.Params
		committed []int64
		want      policy.RetentionPlan
	}{
		{nil, nil, policy.RetentionPlan{}},
		{nil, []int64{25, 13}, policy.RetentionPlan{Start: 13}},
		{nil, []int64{25, -1}, policy.RetentionPlan{}},
		{nil, []int64{99}, policy.RetentionPlan{Start: 30}},
		{policy.Params{"max.ms": "1500"}, []int64{5}, policy.RetentionPlan{Start: 20}},
		{policy.Params{"max.bytes": "160"}, []int64{5}, policy.RetentionPlan{Start: 5, CapBytes: 160}},
		{policy.Params{"max.bytes": "160", "drop.unread": "true"}, []int64{5}, policy.RetentionPlan{Start: 17, CapBytes: 160}},
		{policy.Params{"max.bytes": "160", "drop.unread": "true"}, []int64{15}, policy.RetentionPlan{Start: 15, CapBytes: 160}},
	} {
		p := threeSegments() // whose retention.ms and retention.bytes of 0 would drop everything
		p.Committed = c.committed
		if got := must(must(native["consumed"].Retention(c.params)).Retain(p)); got != c.want {
			t.Errorf("%v with commits %v: got %+v, want %+v", c.params, c.committed, got, c.want)
		}
	}
}

func randomPartition(random *rand.Rand) *policy.Partition {
	p := &policy.Partition{RetentionMillis: random.Int64N(8000) - 1, RetentionBytes: random.Int64N(8000) - 1}
	for range random.IntN(8) {
		end, now := p.End+1+random.Int64N(50), p.Now+random.Int64N(2000)
		p.Segments = append(p.Segments, policy.Segment{Base: p.End, End: end, Bytes: 61 + random.Int64N(2000), Created: p.Now, Newest: now})
		p.End, p.Now = end, now
	}
	if len(p.Segments) > 0 {
		p.Start = random.Int64N(p.Segments[0].End)
		p.End = max(p.End-random.Int64N(60), p.Start) // the rest is not committed yet
	}
	for range random.IntN(4) {
		p.Committed = append(p.Committed, random.Int64N(p.End+5)-1)
	}
	return p
}

func TestAQueueEitherKeepsUnreadRecordsOrNeverRefuses(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		p, limit := randomPartition(random), fmt.Sprint(1+random.IntN(6000))
		keeping := p.EffectOf(must(must(native["consumed"].Retention(policy.Params{"max.bytes": limit})).Retain(p)))
		if keeping.Unread > 0 || (len(p.Committed) == 0 && keeping.To > p.Start) {
			t.Fatalf("with a cap of %s, %+v loses unread records: %+v", limit, p, keeping)
		}
		dropping := p.EffectOf(must(must(native["consumed"].Retention(policy.Params{"max.bytes": limit, "drop.unread": "true"})).Retain(p)))
		if dropping.Full {
			t.Fatalf("with a cap of %s, %+v refuses producers: %+v", limit, p, dropping)
		}
	}
}

func TestSenselessParametersAreRefused(t *testing.T) {
	for words, params := range map[string]policy.Params{"ms must be from": {"ms": "-1"}, "bytes must be above 0": {"bytes": "0"}} {
		if _, err := native["interval"].Flush(params); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("interval with %v: %v", params, err)
		}
	}
	for words, params := range map[string]policy.Params{"without max.bytes": {"drop.unread": "true"}, "max.ms must be above 0": {"max.ms": "-2"}} {
		if _, err := native["consumed"].Retention(params); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("consumed with %v: %v", params, err)
		}
	}
}

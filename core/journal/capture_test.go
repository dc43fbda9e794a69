package journal

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// meddler is a lock behind which a writer is always waiting.
type meddler struct{ meddle func() }

func (m meddler) Lock()   { m.meddle() }
func (m meddler) Unlock() { m.meddle() }

func TestACaptureHasItsMomentAndHoldsItsLockBriefly(t *testing.T) {
	const size = 20 * stepItems
	random, items := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for key := range size {
		items[2*key] = key
	}
	var capture Capture[int]
	encoded := 0
	encode := func(dst []byte, key int) []byte {
		encoded++
		if value, ok := items[key]; ok {
			dst = fmt.Appendf(dst, "%d=%d ", key, value)
		}
		return dst
	}
	meddle := func() {
		if encoded > stepItems {
			t.Fatalf("%d items were encoded without a pause", encoded)
		}
		for range 200 {
			key := random.IntN(4 * size)
			capture.Keep(key, encode)
			if items[key]++; random.IntN(3) == 0 {
				delete(items, key)
			}
		}
		encoded = 0
	}
	for range 3 {
		var want []byte
		for _, key := range slices.Sorted(maps.Keys(items)) {
			want = encode(want, key)
		}
		wantCount := len(items)
		encoded = 0
		capture.Begin()
		got, count := capture.Finish(nil, meddler{meddle}, maps.Keys(items), encode, cmp.Compare)
		if string(got) != string(want) || count != wantCount {
			t.Fatalf("the capture has %d items in %d bytes, and its moment had %d in %d", count, len(got), wantCount, len(want))
		}
	}
}

package compact

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestKeysAreExactAndBounded(t *testing.T) {
	for _, c := range []struct {
		limit int
		mask  uint32
	}{{1 << 10, 1<<32 - 1}, {1 << 20, 1<<32 - 1}, {16 << 10, 3}} {
		m, want, random := newKeyMap(c.limit), map[string]int64{}, rand.New(rand.NewPCG(1, 1))
		full := m.hash
		m.hash = func(key []byte) uint32 { return full(key) & c.mask }
		for offset := int64(0); ; offset++ {
			key := fmt.Sprint(random.Int64N(offset + 1))
			if !m.put([]byte(key), offset) {
				break
			}
			want[key] = offset
		}
		for key, offset := range want {
			if got, other := m.latest([]byte(key)), m.latest([]byte(key+"x")); got != offset || other != -1 {
				t.Fatalf("%+v: key %s gives %d, not %d, and one never seen gives %d", c, key, got, offset, other)
			}
		}
		held := len(m.slots) * slotBytes
		for _, page := range m.pages {
			held += cap(page)
		}
		if held > c.limit || len(want) < c.limit/64 {
			t.Errorf("%+v: %d keys take %d bytes", c, len(want), held)
		}
	}
}

func TestAKeyLargerThanTheLimitGetsAPassOfItsOwn(t *testing.T) {
	m, key := newKeyMap(1<<10), bytes.Repeat([]byte("k"), 3*pageBytes)
	if !m.put(key, 1) || !m.put(key, 2) || m.put(key[1:], 3) || m.latest(key) != 2 {
		t.Errorf("the key is at %d, among %d", m.latest(key), m.count)
	}
}

func TestGracesAreFewAndNeverShortened(t *testing.T) {
	var s State
	const passes = 1000
	for pass := int64(1); pass <= passes; pass++ {
		s = s.withGrace(Grace{End: pass, Millis: pass})
	}
	if len(s.Graces) != maxGraces || s.graced() != passes {
		t.Fatalf("%d graces reach offset %d", len(s.Graces), s.graced())
	}
	previous := int64(0)
	for _, g := range s.Graces {
		if g.Millis != g.End || g.End-previous > passes/8 {
			t.Errorf("the tombstones from offset %d on count from %+v", previous, g)
		}
		previous = g.End
	}
}

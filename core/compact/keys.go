package compact

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

const (
	// An entry is an offset (8 bytes), a key's length (4) and the key. It lies within one page, and one that is larger
	// than pageBytes has a page to itself.
	entryHeaderBytes = 12
	pageBits         = 16
	pageBytes        = 1 << pageBits

	slotBytes    = 8
	initialSlots = 16
)

// keyMap has the latest offset of each key. It holds the keys themselves, so two are never taken for one, and it has
// no pointers for the collector to follow.
type keyMap struct {
	limit int
	hash  func(key []byte) uint32
	// A slot is 0 if it is free. Otherwise it has a hash in its upper half, and an entry's place plus 1 in its lower.
	slots       []uint64
	pages       [][]byte
	count, used int
}

func newKeyMap(limit int) *keyMap {
	seed := maphash.MakeSeed()
	hash := func(key []byte) uint32 { return uint32(maphash.Bytes(seed, key)) }
	return &keyMap{limit: limit, hash: hash, slots: make([]uint64, initialSlots), used: initialSlots * slotBytes}
}

// find returns a key's entry, or else nil and the slot that it would take.
func (m *keyMap) find(key []byte, hash uint32) (entry []byte, free int) {
	for i := int(hash); ; i++ {
		i &= len(m.slots) - 1
		slot := m.slots[i]
		if slot == 0 {
			return nil, i
		}
		if uint32(slot>>32) != hash {
			continue
		}
		place := uint32(slot) - 1
		entry = m.pages[place>>pageBits][place%pageBytes:]
		if length := binary.LittleEndian.Uint32(entry[8:]); bytes.Equal(entry[entryHeaderBytes:][:length], key) {
			return entry, i
		}
	}
}

// latest returns a key's offset, or -1.
func (m *keyMap) latest(key []byte) int64 {
	if entry, _ := m.find(key, m.hash(key)); entry != nil {
		return int64(binary.LittleEndian.Uint64(entry))
	}
	return -1
}

// put reports false if there is no room for the key. There is always room for the first, so that every pass advances.
func (m *keyMap) put(key []byte, offset int64) bool {
	hash := m.hash(key)
	entry, free := m.find(key, hash)
	if entry != nil {
		binary.LittleEndian.PutUint64(entry, uint64(offset))
		return true
	}
	if 4*(m.count+1) > 3*len(m.slots) {
		if !m.growSlots() {
			return false
		}
		_, free = m.find(key, hash)
	}
	size, last := entryHeaderBytes+len(key), len(m.pages)-1
	if last < 0 || len(m.pages[last])+size > cap(m.pages[last]) {
		capacity := max(size, min(pageBytes, m.limit/8))
		if m.count > 0 && m.used+capacity > m.limit {
			return false
		}
		m.pages, m.used, last = append(m.pages, make([]byte, 0, capacity)), m.used+capacity, last+1
	}
	page := m.pages[last]
	m.slots[free] = uint64(hash)<<32 | uint64(last<<pageBits+len(page)+1)
	page = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(page, uint64(offset)), uint32(len(key)))
	m.pages[last] = append(page, key...)
	m.count++
	return true
}

// growSlots doubles the table, if the limit has room for the new one beside the old.
func (m *keyMap) growSlots() bool {
	old := m.slots
	if m.used+2*len(old)*slotBytes > m.limit {
		return false
	}
	m.slots, m.used = make([]uint64, 2*len(old)), m.used+len(old)*slotBytes
	for _, slot := range old {
		for i := int(slot >> 32); slot != 0; i++ {
			if i &= len(m.slots) - 1; m.slots[i] == 0 {
				m.slots[i], slot = slot, 0
			}
		}
	}
	return true
}

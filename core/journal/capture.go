package journal

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

// A capture lets go of its lock after stepItems items, or once they come to stepBytes.
const (
	stepItems = 256
	stepBytes = 16 << 10
)

// Capture encodes a collection as it stood at one moment, while it goes on changing. So no request waits for more than
// the items that it changes itself. Its zero value works, and the collection's lock guards it.
type Capture[Key comparable] struct {
	open bool
	// kept has the items that have changed since Begin, as they were then.
	kept map[Key][]byte
}

// Encoder appends an item as it is now, or nothing if there is none.
type Encoder[Key comparable] func(dst []byte, key Key) []byte

// Begin marks the moment. Finish must follow.
func (c *Capture[Key]) Begin() { c.open = true }

// Keep must be called before an item is added, changed or removed.
func (c *Capture[Key]) Keep(key Key, encode Encoder[Key]) {
	if c.open {
		c.keep(key, encode)
	}
}

func (c *Capture[Key]) keep(key Key, encode Encoder[Key]) {
	if c.kept == nil {
		c.kept = map[Key][]byte{}
	}
	if _, kept := c.kept[key]; !kept {
		c.kept[key] = encode(nil, key)
	}
}

type captured[Key comparable] struct {
	key   Key
	bytes []byte
}

// Finish appends the items as they were at Begin, in order, and returns how many there were. It takes the lock itself.
// Keys may range over a map, since that meets each item that is left alone exactly once.
func (c *Capture[Key]) Finish(dst []byte, lock sync.Locker, keys iter.Seq[Key], encode Encoder[Key], compare func(a, b Key) int) ([]byte, int) {
	var items, step []captured[Key]
	var space []byte
	lock.Lock()
	for key := range keys {
		from := len(space)
		space = encode(space, key)
		if step = append(step, captured[Key]{key, space[from:]}); len(step) == stepItems || len(space) >= stepBytes {
			lock.Unlock()
			items, step, space = append(items, step...), step[:0], make([]byte, 0, min(len(space), stepBytes)*9/8)
			runtime.Gosched()
			lock.Lock()
		}
	}
	kept := c.kept
	*c = Capture[Key]{}
	lock.Unlock()

	items = slices.DeleteFunc(append(items, step...), func(item captured[Key]) bool {
		_, changed := kept[item.key]
		return changed || len(item.bytes) == 0
	})
	for key, bytes := range kept {
		if len(bytes) > 0 {
			items = append(items, captured[Key]{key, bytes})
		}
	}
	slices.SortFunc(items, func(a, b captured[Key]) int { return compare(a.key, b.key) })
	total := 0
	for _, item := range items {
		total += len(item.bytes)
	}
	dst = slices.Grow(dst, total) // at once, since growing by steps would hold further copies
	for _, item := range items {
		dst = append(dst, item.bytes...)
	}
	return dst, len(items)
}

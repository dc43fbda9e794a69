package group

import (
	"bytes"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/fault"
)

// An entry is a kind byte and that kind's fields, which are drawn beside the function that applies it. There,
//
//	a name alone is a zigzag varint
//	"a name" in quotes is bytes, after their length as a varint
//	[fields] repeat, after their count as a varint
//
// A snapshot is the entries that rebuild the state, group by group in order of id:
//
//	snapshotVersion byte | "entry" | "entry" | ...
//
// A kind's layout never changes, and its number is never reused. A new layout takes a new kind.
const (
	kindOffsets       = 1
	kindDeleteOffsets = 2
	kindDeleteGroup   = 3
	kindDropTopic     = 4
	kindBeginning     = 5
	kindGeneration    = 6
	kindEpoch         = 7
	kindSeat          = 8
	kindVacancy       = 9
	kindSettings      = 10
	kindTogether      = 11

	snapshotVersion = 1
)

// write journals an entry and applies it. Its Commit is left in lastWrite.
func (c *Coordinator) write(entry []byte) {
	c.lastWrite = c.options.Journal.Write(entry)
	if err := c.Apply(entry); err != nil {
		panic(fmt.Sprintf("group: cannot apply the entry just written: %v", err))
	}
}

// Apply implements journal.Part. An entry that it cannot read changes nothing.
func (c *Coordinator) Apply(entry []byte) error {
	d := &decoder{Reader: kbin.Reader{Src: entry}}
	switch kind := d.Int8(); kind {
	case kindOffsets:
		return c.applyOffsets(d)
	case kindDeleteOffsets:
		return c.applyDeleteOffsets(d)
	case kindDeleteGroup:
		return c.applyDeleteGroup(d)
	case kindDropTopic:
		return c.applyDropTopic(d)
	case kindBeginning:
		return c.applyBeginning(d)
	case kindGeneration:
		return c.applyGeneration(d, entry)
	case kindEpoch:
		return c.applyEpoch(d)
	case kindSeat:
		return c.applySeat(d)
	case kindVacancy:
		return c.applyVacancy(d)
	case kindSettings:
		return c.applySettings(d)
	case kindTogether:
		return c.applyTogether(d)
	default:
		return fmt.Errorf("%w: a group entry is of unknown kind %d", fault.ErrDamaged, kind)
	}
}

// Restore implements journal.Part. It is for a coordinator that has not started.
func (c *Coordinator) Restore(snapshot []byte) error {
	d := &decoder{Reader: kbin.Reader{Src: snapshot}}
	if version := d.Int8(); version != snapshotVersion {
		return fmt.Errorf("%w: the snapshot of groups is of unknown version %d", fault.ErrDamaged, version)
	}
	clear(c.groups)
	clear(c.readings)
	clear(c.clients)
	clear(c.settings)
	c.weight = 0
	for len(d.Src) > 0 {
		entry := d.Span(d.count())
		if !d.Ok() {
			break
		}
		if err := c.Apply(entry); err != nil {
			return err
		}
	}
	return d.finish()
}

func appendCount(dst []byte, count int) []byte { return kbin.AppendVarlong(dst, int64(count)) }

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(appendCount(dst, len(value)), value...)
}

// decoder reads fields until one fails, and zeros from then on.
type decoder struct{ kbin.Reader }

// count reads how many things follow. Each takes a byte at least, which bounds what damage can make us allocate.
func (d *decoder) count() int {
	count := d.Varlong()
	if count < 0 || count > int64(len(d.Src)) {
		d.fail()
		return 0
	}
	return int(count)
}

func (d *decoder) fail()         { d.Span(len(d.Src) + 1) }
func (d *decoder) text() string  { return string(d.Span(d.count())) }
func (d *decoder) bytes() []byte { return bytes.Clone(d.Span(d.count())) }

func (d *decoder) finish() error {
	if !d.Ok() || len(d.Src) > 0 {
		return fmt.Errorf("%w: stored group data does not fit its layout", fault.ErrDamaged)
	}
	return nil
}

func decodeList[T any](d *decoder, decode func() T) []T {
	list := make([]T, d.count())
	for i := range list {
		list[i] = decode()
	}
	return list
}

// Package space keeps a full disk from stopping the broker. Producers are refused while there is still room, and a
// reserve serves the writes that must go on even if another program fills the disk.
package space

import (
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/vfs"
)

// Options configure a Guard.
type Options struct {
	FS vfs.FS
	// MarginBytes is both the least that is left free and the least that is reserved.
	MarginBytes int64
	// Owed returns the bytes that a checkpoint would have to write now.
	Owed func() int64
	// OnFull is called when the disk becomes full, by a caller that may hold any lock.
	OnFull func()
}

// Guard decides whether there is room for more records. It is safe for concurrent use.
type Guard struct {
	Options
	// credit is what may be admitted before the disk is measured again. The reserve covers it.
	credit   atomic.Int64
	inFlight atomic.Int64
	refusal  atomic.Pointer[error] // nil unless the disk is full

	measuring sync.Mutex
	reserve   reserve
}

// NewGuard returns a guard that has the reserve that an earlier one left. It counts the disk as full until Measure.
func NewGuard(options Options) *Guard {
	g := &Guard{Options: options, reserve: reserve{fs: options.FS, pieceBytes: max(options.MarginBytes/piecesPerMargin, 1)}}
	g.refusal.Store(new(g.full()))
	return g
}

func (g *Guard) full() error {
	return fault.New(kerr.KafkaStorageError,
		"the disk that holds %s is full: delete a topic, lower a retention limit or free some space, and writing resumes by itself", g.FS.Path("."))
}

// Full reports whether all records are being refused.
func (g *Guard) Full() bool { return g.refusal.Load() != nil }

// Admit finds room for bytes, or refuses with a retriable error. Done follows once they are written or buffered.
func (g *Guard) Admit(bytes int64) error {
	if refusal := g.refusal.Load(); refusal != nil {
		return *refusal
	}
	g.inFlight.Add(bytes)
	if g.credit.Add(-bytes) >= 0 {
		return nil
	}
	room, err := g.Measure()
	if err == nil && room < 0 {
		err = g.full()
	}
	if err != nil {
		g.Done(bytes)
	}
	return err
}

// Done follows a successful Admit.
func (g *Guard) Done(bytes int64) { g.inFlight.Add(-bytes) }

// Measure fills up the reserve, and returns the room that is left for records after those in flight.
func (g *Guard) Measure() (room int64, err error) {
	g.measuring.Lock()
	defer g.measuring.Unlock()
	owed := g.Owed()
	free, err := g.reserve.hold(g.MarginBytes+owed, g.MarginBytes+owed)
	if err != nil {
		return 0, fault.New(kerr.KafkaStorageError, "cannot reserve disk space: %w", err)
	}
	// A record may be written twice: to the journal and to its segment.
	room = (free - owed - g.MarginBytes) / 2
	// The gap between the two limits keeps a disk from going back and forth with each request.
	if room < g.MarginBytes/8 {
		g.markFull()
	} else if room >= g.MarginBytes/4 {
		g.refusal.Store(nil)
	}
	room -= g.inFlight.Load()
	g.credit.Store(min(room, g.MarginBytes/4))
	return room, nil
}

func (g *Guard) markFull() {
	if g.refusal.CompareAndSwap(nil, new(g.full())) {
		g.OnFull()
	}
}

package journal

import "sync"

// Part is a piece of durable state. It changes only by applying entries, with the same code live and in recovery.
//
// A part holds its own lock while it writes an entry and applies it, so a checkpoint that holds every part's lock
// sees exactly the entries written so far. Apply, Freeze and Restore are called with that lock held. They consult
// no clock, plugin or file, and keep no slice that they are given.
type Part interface {
	sync.Locker
	Apply(entry []byte) error
	// Freeze marks the moment of a snapshot, and must be quick, since every request waits for it. Finish is called once,
	// with no lock held, and returns that snapshot whatever has been applied since.
	Freeze() (finish func() []byte)
	Restore(snapshot []byte) error
}

// SmallPart is a Part that can make its whole snapshot while every request waits.
type SmallPart interface {
	sync.Locker
	Apply(entry []byte) error
	Snapshot() []byte
	Restore(snapshot []byte) error
}

// Small makes a Part of a SmallPart.
func Small(part SmallPart) Part { return small{part} }

type small struct{ SmallPart }

func (s small) Freeze() func() []byte {
	snapshot := s.Snapshot()
	return func() []byte { return snapshot }
}

// Writer takes the entries of one part.
type Writer interface {
	// Write copies entry into the journal's queue. It does no I/O, so the part's lock may be held.
	Write(entry []byte) Commit
}

// Commit is an entry on its way to the disk.
type Commit interface {
	// Wait returns once the entry, and every entry before it, survives a power cut. It may do the write and the sync
	// itself, so no lock may be held. An entry that nobody waits for is stored with the next one, or within a second.
	Wait() error
}

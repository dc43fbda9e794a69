package journal

import "sync"

// Part is a piece of durable state. It changes only by applying entries, with the same code live and in recovery.
//
// A part holds its own lock while it writes an entry and applies it, so a checkpoint that holds every part's lock
// sees exactly the entries written so far. Apply, Snapshot and Restore are called with that lock held. They consult
// no clock, plugin or file, and keep no slice that they are given.
type Part interface {
	sync.Locker
	Apply(entry []byte) error
	Snapshot() []byte
	Restore(snapshot []byte) error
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

package vfs

import (
	"bytes"
	"syscall"
)

// simNode is a file or a directory of a Sim, both as a process sees it and as the disk holds it for certain.
type simNode struct {
	id uint64

	// Of a file:
	data, durableData  []byte
	dirtyFrom, dirtyTo int  // the two differ only within this range
	borrowed           bool // the two are shared with another Sim, and must be copied before a change
	unlinked           bool
	reserved           int64
	evicted            map[int64]bool // the numbers of the pages that are not in the page cache

	// Of a directory:
	entries, durableEntries map[string]*simNode
	unsynced                []simChange // what leads from durableEntries to entries
}

// simChange is an atomic change to one directory. Either name may be empty; a rename has both.
// A rename between directories is two changes with one id.
type simChange struct {
	id             uint64
	removed, added string
	node           *simNode // what added names
}

func (c simChange) applyTo(entries map[string]*simNode) {
	delete(entries, c.removed)
	if c.added != "" {
		entries[c.added] = c.node
	}
}

func newSimDirectory(id uint64) *simNode {
	return &simNode{id: id, entries: map[string]*simNode{}, durableEntries: map[string]*simNode{}}
}

// footprint is how much of the disk a file takes.
func (n *simNode) footprint() int64 { return max(int64(len(n.data)), n.reserved) }

func (n *simNode) isDirectory() bool { return n.entries != nil }

// checkDirectory accepts a nil node, which is a missing one.
func (n *simNode) checkDirectory() error {
	if n == nil {
		return syscall.ENOENT
	}
	if !n.isDirectory() {
		return syscall.ENOTDIR
	}
	return nil
}

func (n *simNode) change(change simChange) {
	change.applyTo(n.entries)
	n.unsynced = append(n.unsynced, change)
}

func (n *simNode) syncEntries() {
	for _, change := range n.unsynced {
		change.applyTo(n.durableEntries)
	}
	n.unsynced = nil
}

func (n *simNode) syncTree() {
	n.syncData()
	n.syncEntries()
	for _, child := range n.entries {
		child.syncTree()
	}
}

func (n *simNode) isDirty() bool { return n.dirtyFrom < n.dirtyTo }

// touch readies the bytes from one position up to another for a change.
func (n *simNode) touch(from, to int) {
	if from == to {
		return
	}
	n.own()
	if n.isDirty() {
		from, to = min(from, n.dirtyFrom), max(to, n.dirtyTo)
	}
	n.dirtyFrom, n.dirtyTo = from, to
}

func (n *simNode) own() {
	if n.borrowed {
		n.data, n.durableData, n.borrowed = bytes.Clone(n.data), bytes.Clone(n.durableData), false
	}
}

func (n *simNode) syncData() {
	if !n.isDirty() {
		return
	}
	n.own()
	n.durableData = resized(n.durableData, len(n.data))
	copyRange(n.durableData, n.data, n.dirtyFrom, n.dirtyTo)
	n.dirtyFrom, n.dirtyTo = 0, 0
}

// resized returns data cut to size, or filled up to it with zeros.
func resized(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}

// copyRange copies as much of a range as both slices have.
func copyRange(dst, src []byte, from, to int) {
	if to = min(to, len(dst), len(src)); from < to {
		copy(dst[from:to], src[from:to])
	}
}

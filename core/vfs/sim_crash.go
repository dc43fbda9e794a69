package vfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
)

// simBlockSize is the most that the simulated disk writes atomically.
const simBlockSize = 512

// Kill returns the disk as the next process finds it after kill -9: nothing is lost, but what was unsynced still is.
// From then on s fails every call with ErrCrashed. The new Sim has s's capacity, no interceptor and no lock.
//
// Kill and PowerCut may be called again on s, each time for a separate disk.
func (s *Sim) Kill() *Sim {
	return s.crash(func(uint64) *simNode { return simCopies{}.of(s.root) })
}

// PowerCut is Kill, but loses a seeded share of what was unsynced, from none to all, and leaves the rest durable.
// Each 512-byte block is kept or lost alone, so writes tear. A file's size ends up anywhere from its synced size to
// its latest, with zeros where new blocks were lost. Changes to a directory are kept or lost alone too,
// except that a change is lost with an earlier one to the same name.
func (s *Sim) PowerCut() *Sim {
	return s.crash(func(seed uint64) *simNode {
		// A quarter of the cuts lose everything and an eighth lose nothing.
		share := s.random.Float64()*1.6 - 0.2
		return (&powerCut{seed: seed, lostShare: share, visiting: map[*simNode]bool{}}).of(s.root)
	})
}

// Fork returns what Kill would, but s goes on.
func (s *Sim) Fork() *Sim {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.successor(func(uint64) *simNode { return simCopies{}.of(s.root) })
}

func (s *Sim) crash(remains func(seed uint64) *simNode) *Sim {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.crashed = true
	return s.successor(remains)
}

func (s *Sim) successor(remains func(seed uint64) *simNode) *Sim {
	next := NewSim(s.random.Uint64())
	next.root, next.lastID, next.capacity = remains(s.random.Uint64()), s.lastID, s.capacity
	next.used = next.root.treeSize()
	return next
}

func (n *simNode) treeSize() int64 {
	size := n.footprint()
	for _, child := range n.entries {
		size += child.treeSize()
	}
	return size
}

// simCopies maps the nodes of a crashed Sim to those of the next.
type simCopies map[*simNode]*simNode

// of copies a node with all its unsynced state. The bytes of files are shared until they change.
func (c simCopies) of(node *simNode) *simNode {
	if node == nil || c[node] != nil {
		return c[node]
	}
	copied := new(*node)
	c[node] = copied
	node.borrowed, copied.borrowed, copied.evicted = true, true, maps.Clone(node.evicted)
	if node.isDirectory() {
		copied.entries, copied.durableEntries, copied.unsynced = c.ofEntries(node.entries), c.ofEntries(node.durableEntries), nil
		for _, change := range node.unsynced {
			change.node = c.of(change.node)
			copied.unsynced = append(copied.unsynced, change)
		}
	}
	return copied
}

func (c simCopies) ofEntries(entries map[string]*simNode) map[string]*simNode {
	copied := make(map[string]*simNode, len(entries))
	for name, node := range entries {
		copied[name] = c.of(node)
	}
	return copied
}

// powerCut decides what one power cut leaves.
type powerCut struct {
	seed      uint64
	lostShare float64
	visiting  map[*simNode]bool
}

// dice returns the random numbers for one node or change, so that the order of the visits decides nothing.
func (p *powerCut) dice(id, purpose uint64) *rand.Rand {
	return rand.New(rand.NewPCG(p.seed+purpose, id*0x9e3779b97f4a7c15))
}

// What a roll of the dice is for. A file shares its id with the change that made it.
const (
	forData = iota
	forChange
)

func (p *powerCut) loses(dice *rand.Rand) bool { return dice.Float64() < p.lostShare }

func (p *powerCut) of(node *simNode) *simNode {
	if !node.isDirectory() {
		data := p.data(node)
		return &simNode{id: node.id, data: data, durableData: data, borrowed: true}
	}
	// Half-kept renames can leave a directory inside itself. The inner one is then left empty.
	directory := newSimDirectory(node.id)
	if p.visiting[node] {
		return directory
	}
	p.visiting[node] = true
	defer delete(p.visiting, node)
	for name, child := range p.entries(node) {
		directory.entries[name] = p.of(child)
	}
	directory.durableEntries = maps.Clone(directory.entries)
	return directory
}

func (p *powerCut) entries(directory *simNode) map[string]*simNode {
	entries := maps.Clone(directory.durableEntries)
	stuck := map[string]bool{}
	for _, change := range directory.unsynced {
		if stuck[change.removed] || stuck[change.added] || p.loses(p.dice(change.id, forChange)) {
			stuck[change.removed], stuck[change.added] = true, true
			delete(stuck, "")
		} else {
			change.applyTo(entries)
		}
	}
	return entries
}

func (p *powerCut) data(file *simNode) []byte {
	if !file.isDirty() {
		return file.data
	}
	dice := p.dice(file.id, forData)
	size := len(file.data)
	if p.loses(dice) {
		size = len(file.durableData)
		if growth := len(file.data) - size; growth > 0 && !p.loses(dice) {
			size += dice.IntN(growth)
		}
	}
	data := resized(bytes.Clone(file.durableData), size)
	for from := file.dirtyFrom / simBlockSize * simBlockSize; from < file.dirtyTo; from += simBlockSize {
		if !p.loses(dice) {
			copyRange(data, file.data, from, from+simBlockSize)
		}
	}
	return data
}

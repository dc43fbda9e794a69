package vfs

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// ErrCrashed is what every call on a Sim returns after Kill or PowerCut.
var ErrCrashed = errors.New("the simulated machine has crashed")

// Op names a call on a Sim or on one of its files.
type Op string

// The calls that Sim.Intercept sees. OpWrite covers WriteAt and WriteVectorAt, and OpRead covers ReadAt and Map.
const (
	OpOpen     Op = "open"
	OpCreate   Op = "create"
	OpRename   Op = "rename"
	OpRemove   Op = "remove"
	OpMakeDir  Op = "make directory"
	OpList     Op = "list"
	OpSyncDir  Op = "sync directory"
	OpSyncAll  Op = "sync all"
	OpLock     Op = "lock"
	OpSpace    Op = "measure"
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpSync     Op = "sync"
	OpTruncate Op = "truncate"
	OpSize     Op = "stat"
)

const defaultSimCapacity = 1 << 40

// Sim is an FS in memory that knows what has been synced, and can crash. It is safe for concurrent use.
// The same seed and the same calls in the same order give the same results.
type Sim struct {
	mutex           sync.Mutex
	random          *rand.Rand
	root            *simNode
	lastID          uint64 // of nodes and directory changes
	capacity, used  int64
	intercept       func(op Op, name string) error
	locked, crashed bool
	traffic         Traffic
}

// NewSim returns an empty disk of 1 TiB.
func NewSim(seed uint64) *Sim {
	return &Sim{random: rand.New(rand.NewPCG(seed, 0)), root: newSimDirectory(0), capacity: defaultSimCapacity}
}

// Intercept has each later call ask intercept first, or nobody if it is nil. An error fails the call, which then
// changes nothing, except that a write may leave a seeded part of its bytes.
//
// intercept runs on the caller's goroutine with no lock held, so it may block, or call Kill or PowerCut.
// name is the one a file was opened by; for OpRename it is the new name.
func (s *Sim) Intercept(intercept func(op Op, name string) error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = intercept
}

// SetCapacity limits what the files hold and reserve. A write past it stores what fits and fails with ENOSPC.
func (s *Sim) SetCapacity(bytes int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.capacity = bytes
}

// attempt runs act under the lock, with the interceptor's verdict, unless the machine has crashed by then.
func (s *Sim) attempt(op Op, name string, act func(verdict error) error) error {
	s.mutex.Lock()
	var verdict error
	if intercept := s.intercept; intercept != nil && !s.crashed {
		s.mutex.Unlock()
		verdict = intercept(op, name)
		s.mutex.Lock()
	}
	defer s.mutex.Unlock()
	err := ErrCrashed
	if !s.crashed {
		err = act(verdict)
	}
	if err != nil {
		return pathError(string(op), s.Path(name), err)
	}
	return nil
}

// do is attempt for a call that either happens or does not.
func (s *Sim) do(op Op, name string, act func() error) error {
	return s.attempt(op, name, func(verdict error) error {
		if verdict != nil {
			return verdict
		}
		return act()
	})
}

// doAt is do for a call on the entry of a directory. node is nil if there is no such entry.
func (s *Sim) doAt(op Op, name string, act func(parent *simNode, base string, node *simNode) error) error {
	return s.do(op, name, func() error {
		parent, base, err := s.locate(name)
		if err != nil {
			return err
		}
		if base == "." {
			return act(parent, base, parent)
		}
		return act(parent, base, parent.entries[base])
	})
}

// doIn is do for a call on a directory.
func (s *Sim) doIn(op Op, dir string, act func(directory *simNode)) error {
	return s.doAt(op, dir, func(_ *simNode, _ string, node *simNode) error {
		err := node.checkDirectory()
		if err == nil {
			act(node)
		}
		return err
	})
}

// locate returns the directory that holds name, and name's last element.
func (s *Sim) locate(name string) (parent *simNode, base string, err error) {
	parent, base = s.root, path.Clean(name)
	for {
		first, rest, nested := strings.Cut(base, "/")
		if !nested {
			return parent, base, nil
		}
		parent, base = parent.entries[first], rest
		if err := parent.checkDirectory(); err != nil {
			return nil, "", err
		}
	}
}

func (s *Sim) newID() uint64 {
	s.lastID++
	return s.lastID
}

func (s *Sim) free() int64 { return max(s.capacity-s.used, 0) }

// Path implements FS.
func (s *Sim) Path(name string) string { return path.Join("/simulated", name) }

// Open implements FS.
func (s *Sim) Open(name string) (File, error) { return s.open(OpOpen, name) }

// Create implements FS.
func (s *Sim) Create(name string) (File, error) { return s.open(OpCreate, name) }

func (s *Sim) open(op Op, name string) (file File, err error) {
	err = s.doAt(op, name, func(parent *simNode, base string, node *simNode) error {
		switch {
		case node == nil && op == OpOpen:
			return syscall.ENOENT
		case node == nil:
			node = &simNode{id: s.newID()}
			parent.change(simChange{id: node.id, added: base, node: node})
		case node.isDirectory():
			return syscall.EISDIR
		}
		file = &simFile{sim: s, name: name, node: node}
		return nil
	})
	return file, err
}

// Rename implements FS.
func (s *Sim) Rename(from, to string) error {
	return s.doAt(OpRename, to, func(target *simNode, added string, replaced *simNode) error {
		source, removed, err := s.locate(from)
		if err != nil {
			return err
		}
		node := source.entries[removed]
		switch {
		case node == nil:
			return syscall.ENOENT
		case replaced != nil && replaced.isDirectory():
			return syscall.EEXIST
		case replaced == node:
			return nil
		case replaced != nil && node.isDirectory():
			return syscall.ENOTDIR
		case strings.HasPrefix(path.Clean(to), path.Clean(from)+"/"):
			return syscall.EINVAL
		case replaced != nil:
			s.release(replaced)
		}
		id := s.newID()
		if source != target {
			source.change(simChange{id: id, removed: removed})
			removed = ""
		}
		target.change(simChange{id: id, removed: removed, added: added, node: node})
		return nil
	})
}

// Remove implements FS. A power cut can bring a directory back with only some of what it held.
func (s *Sim) Remove(name string) error {
	return s.do(OpRemove, name, func() error {
		parent, base, err := s.locate(name)
		if err == nil && parent.entries[base] != nil {
			s.remove(parent, base)
		}
		if errors.Is(err, syscall.ENOENT) {
			return nil
		}
		return err
	})
}

func (s *Sim) remove(parent *simNode, base string) {
	node := parent.entries[base]
	for _, child := range slices.Sorted(maps.Keys(node.entries)) {
		s.remove(node, child)
	}
	s.release(node)
	parent.change(simChange{id: s.newID(), removed: base})
}

// release frees the space of a node that has lost its name.
func (s *Sim) release(node *simNode) {
	s.used -= node.footprint()
	node.unlinked = true
}

// MakeDir implements FS.
func (s *Sim) MakeDir(name string) error {
	return s.doAt(OpMakeDir, name, func(parent *simNode, base string, node *simNode) error {
		if node == nil {
			node = newSimDirectory(s.newID())
			parent.change(simChange{id: node.id, added: base, node: node})
		}
		return node.checkDirectory()
	})
}

// List implements FS.
func (s *Sim) List(dir string) (names []string, err error) {
	err = s.doIn(OpList, dir, func(directory *simNode) { names = slices.Sorted(maps.Keys(directory.entries)) })
	return names, err
}

// SyncDir implements FS.
func (s *Sim) SyncDir(dir string) error { return s.doIn(OpSyncDir, dir, (*simNode).syncEntries) }

// SyncAll implements FS.
func (s *Sim) SyncAll() error { return s.doIn(OpSyncAll, ".", (*simNode).syncTree) }

// Space implements FS.
func (s *Sim) Space() (free, total int64, err error) {
	err = s.doIn(OpSpace, ".", func(*simNode) { free, total = s.free(), s.capacity })
	return free, total, err
}

// Lock implements FS.
func (s *Sim) Lock() (lock io.Closer, err error) {
	err = s.do(OpLock, ".", func() error {
		if s.locked {
			return ErrLocked
		}
		s.locked, lock = true, &simFile{sim: s, name: ".", holdsLock: true}
		return nil
	})
	return lock, err
}

package vfs

import "iter"

const simPageBytes, simAheadBytes = 4 << 10, 1 << 20

// Traffic counts bytes. A Sim's page cache has no bound, and holds every page that Evict has not taken from it.
type Traffic struct {
	// Copied is what ReadAt has returned. It had to get Loaded from the disk, with what it read ahead.
	Copied, Loaded int64
	// WrittenBack is what StartWriteback was asked for.
	WrittenBack int64
}

// TakeTraffic returns the traffic since the last call.
func (s *Sim) TakeTraffic() (traffic Traffic) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	traffic, s.traffic = s.traffic, Traffic{}
	return traffic
}

// hint runs act under the lock, for a call that cannot fail and that Intercept does not see.
func (f *simFile) hint(act func()) {
	f.sim.mutex.Lock()
	defer f.sim.mutex.Unlock()
	if !f.sim.crashed && !f.closed {
		act()
	}
}

// pages yields the number of each of the file's pages that a range touches.
func (f *simFile) pages(position, length int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		end := min(position+length, f.size())
		for page := position / simPageBytes; position < end && page*simPageBytes < end && yield(page); {
			page++
		}
	}
}

// load brings a range into the page cache, and returns how many bytes were not there.
func (f *simFile) load(position, length int64) int64 {
	before := len(f.node.evicted)
	if before > 0 {
		for page := range f.pages(position, length) {
			delete(f.node.evicted, page)
		}
	}
	return int64(before-len(f.node.evicted)) * simPageBytes
}

func (f *simFile) Cached(position, length int64) (bytes int64) {
	f.hint(func() {
		for page := range f.pages(position, length) {
			if !f.node.evicted[page] {
				bytes += simPageBytes
			}
		}
	})
	return bytes
}

func (f *simFile) ExpectSequential() { f.hint(func() { f.aheadBytes = simAheadBytes }) }

func (f *simFile) Evict(position, length int64) {
	f.hint(func() {
		if f.node.evicted == nil {
			f.node.evicted = map[int64]bool{}
		}
		for page := range f.pages(position, length) {
			f.node.evicted[page] = true
		}
	})
}

// StartWriteback only counts, since a power cut may keep any unsynced block as it is.
func (f *simFile) StartWriteback(_, length int64) {
	f.hint(func() { f.sim.traffic.WrittenBack += length })
}

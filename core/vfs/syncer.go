package vfs

import "sync"

// Syncer takes the syncs of a file one at a time, and fails them all once one has failed. The kernel reports lost
// pages to one caller only, so a sync beside or after that one would succeed. Its zero value works.
type Syncer struct {
	mutex  sync.Mutex
	failed error
}

// Sync syncs a file.
func (s *Syncer) Sync(file File) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.failed == nil {
		s.failed = file.Sync()
	}
	return s.failed
}

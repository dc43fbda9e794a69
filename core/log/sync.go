package log

import (
	"errors"
	"slices"

	"weir/core/clock"
	"weir/core/fault"
)

// manyFiles is the number past which one sync of the whole disk beats a sync of each.
const manyFiles = 512

type syncJob struct {
	log     *Log
	segment *segment
	upTo    int64
}

// Sync makes all that has been written to the logs' files survive a power cut. It runs beside, if given, at the same
// time, so that the disk can serve them together.
func (st *Store) Sync(logs []*Log, beside func() error) error {
	var jobs []syncJob
	var dirs []*Dir
	for _, l := range logs {
		l.mu.Lock()
		for _, s := range l.unsettled {
			if s.synced == s.written {
				continue
			}
			jobs = append(jobs, syncJob{log: l, segment: s, upTo: s.written})
			if !s.linked && (len(dirs) == 0 || dirs[len(dirs)-1] != l.dir) {
				dirs = append(dirs, l.dir)
			}
		}
		l.mu.Unlock()
	}
	if err := st.runSyncs(jobs, dirs, beside); err != nil {
		return err
	}
	for _, job := range jobs {
		job.log.mu.Lock()
		job.segment.synced, job.segment.linked = max(job.segment.synced, job.upTo), true
		job.log.dropSettled()
		job.log.mu.Unlock()
	}
	return nil
}

func (st *Store) runSyncs(jobs []syncJob, dirs []*Dir, beside func() error) error {
	var syncs []func() error
	if beside != nil {
		syncs = append(syncs, beside)
	}
	if len(jobs) > manyFiles {
		syncs = append(syncs, st.fs.SyncAll)
	} else {
		for _, job := range jobs {
			syncs = append(syncs, job.run)
		}
		for _, dir := range dirs {
			syncs = append(syncs, dir.sync)
		}
	}
	return clock.Each(len(syncs), st.parallelism, func(i int) error { return syncs[i]() })
}

func (job syncJob) run() error {
	err := job.log.useFile(job.segment, job.segment.syncer.Sync)
	if errors.Is(err, errRetired) || errors.Is(err, fault.ErrDamaged) {
		return nil // the one is deleted and the other out of service: neither should stop the rest
	}
	return err
}

// dropSettled needs mu.
func (l *Log) dropSettled() {
	l.unsettled = slices.DeleteFunc(l.unsettled, func(s *segment) bool {
		s.unsettled = s.synced < s.size || s.index.saved < s.index.count
		if !s.unsettled {
			s.pending = nil
		}
		return !s.unsettled
	})
}

// Settle writes and syncs all that the logs held when it was called, so that a checkpoint may count on it.
func (st *Store) Settle(logs []*Log) error {
	logs = slices.DeleteFunc(slices.Clone(logs), func(l *Log) bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.unsettled) == 0
	})
	for _, l := range logs {
		if err := l.Flush(); err != nil {
			return err
		}
		if err := l.saveIndexes(); err != nil {
			return err
		}
	}
	return st.Sync(logs, nil)
}

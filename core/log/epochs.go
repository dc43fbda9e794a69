package log

import "sort"

// epochStart is the first offset appended under a leader epoch.
type epochStart struct {
	epoch  int32
	offset int64
}

// noteEpoch needs mu.
func (l *Log) noteEpoch(epoch int32) {
	if n := len(l.epochs); n == 0 || l.epochs[n-1].epoch < epoch {
		l.epochs = append(l.epochs, epochStart{epoch: epoch, offset: l.end})
	}
}

// EpochEnd returns the offset at which the records of a leader epoch, and of all before it, end.
func (l *Log) EpochEnd(epoch int32) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].epoch > epoch })
	if i == len(l.epochs) {
		return l.committed.offset
	}
	return min(max(l.epochs[i].offset, l.start), l.committed.offset)
}

// EpochAt returns the leader epoch under which an offset was appended, if it has been.
func (l *Log) EpochAt(offset int64) (epoch int32, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].offset > offset })
	if i == 0 || offset >= l.end {
		return 0, false
	}
	return l.epochs[i-1].epoch, true
}

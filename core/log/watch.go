package log

// Watcher waits for commits.
type Watcher struct {
	// Wake needs a buffer.
	Wake chan struct{}
	// Serve, if set, does what the watcher would do on waking, and then leaves a signal in Wake.
	Serve func()
	// Rouse, if set, follows a signal, for a watcher that may be asleep elsewhere than on Wake. It must not block.
	Rouse func()
}

// Signal wakes the watcher.
func (w *Watcher) Signal() {
	if w.Note(); w.Rouse != nil {
		w.Rouse()
	}
}

// Note leaves a signal in Wake, unless one is there, and rouses nobody.
func (w *Watcher) Note() {
	select {
	case w.Wake <- struct{}{}:
	default:
	}
}

// watchers are those who wait for a log's next commit. Each comes and goes in constant time, however many there are.
type watchers struct {
	// places has nil where one has left, and vacant lists those.
	places []*Watcher
	vacant []int32
}

// Watch signals watcher once the high watermark is no longer seen, or at the next Wake. It
// returns what Unwatch needs.
func (l *Log) Watch(watcher *Watcher, seen int64) (place int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.watchers
	if l.committed.offset != seen {
		watcher.Signal()
		return 0
	}
	if last := len(w.vacant) - 1; last >= 0 {
		place, w.vacant = w.vacant[last], w.vacant[:last]
		w.places[place] = watcher
		return place
	}
	w.places = append(w.places, watcher)
	return int32(len(w.places) - 1)
}

// Unwatch undoes Watch.
func (l *Log) Unwatch(watcher *Watcher, place int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.watchers
	if int(place) >= len(w.places) || w.places[place] != watcher {
		return // it has been woken
	}
	if w.places[place], w.vacant = nil, append(w.vacant, place); len(w.vacant) == len(w.places) {
		w.reset()
	}
}

// Wake signals every watcher.
func (l *Log) Wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wake()
}

func (l *Log) wake() {
	for _, watcher := range l.watchers.places {
		if watcher != nil {
			watcher.Signal()
		}
	}
	l.watchers.reset()
}

// takeOne removes and returns a watcher that can be served, if the first is one.
func (w *watchers) takeOne() *Watcher {
	if len(w.places) == 0 || w.places[0] == nil || w.places[0].Serve == nil {
		return nil
	}
	first := w.places[0]
	w.places[0] = nil
	return first
}

// keptPlaces is the most room that outlasts its watchers, since one Fetch may name a partition any number of times.
const keptPlaces = 1 << 10

func (w *watchers) reset() {
	clear(w.places)
	if w.places, w.vacant = w.places[:0], w.vacant[:0]; cap(w.places) > keptPlaces {
		*w = watchers{}
	}
}

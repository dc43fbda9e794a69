package log

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"weir/core/vfs"
)

// TopicsDir holds one directory of segments for each topic.
const TopicsDir = "topics"

const (
	segmentExtension = ".log"
	indexExtension   = ".index"
)

// IsIndex reports whether a file is an index, which can be made again from its segment.
func IsIndex(name string) bool { return strings.HasSuffix(name, indexExtension) }

// Options configure a Store.
type Options struct {
	FS vfs.FS
	// OpenFiles bounds the descriptors that all logs hold.
	OpenFiles int
	// BufferBytes bounds the journaled bytes that wait in memory for their segments.
	BufferBytes int64
	// ReplayBytes bounds the page cache that replays leave behind them. 0 takes the default.
	ReplayBytes int64
	// Parallelism is how many files are written or synced at once.
	Parallelism int
	// Background, if set, calls step on another goroutine until that returns false or the broker stops.
	Background func(step func() (more bool))
	// OnDamage is told why a log went out of service.
	OnDamage func(error)
}

// Store is what all logs share: the disk, the open files and the write buffer.
type Store struct {
	fs          vfs.FS
	files       *vfs.Cache
	bufferBytes int64
	parallelism int
	onDamage    func(error)
	background  func(step func() bool)
	// buffered counts the memory that holds bytes for their segments, and buffering the logs that have any.
	buffered, buffering atomic.Int64
	// recovering keeps files from being cut back while entries that point into them are still to be replayed.
	recovering atomic.Bool
	frozen     bool
	replayed   replayed
	behind     behind
	ahead      ahead

	mu      sync.Mutex // taken after a log's mu
	queue   []*Log     // logs with buffered bytes, oldest first
	ripe    []*Log     // logs that have enough for a good write
	retired []Retired
}

// NewStore returns a store that is recovering.
func NewStore(options Options) *Store {
	store := &Store{
		fs: options.FS, files: vfs.NewCache(options.FS, options.OpenFiles),
		bufferBytes: options.BufferBytes, parallelism: options.Parallelism, onDamage: options.OnDamage, background: options.Background,
		replayed: replayed{limit: cmp.Or(options.ReplayBytes, defaultReplayBytes)},
	}
	store.recovering.Store(true)
	return store
}

// Recovered says that the journal has been replayed.
func (st *Store) Recovered() { st.recovering.Store(false) }

// OpenFiles returns how many descriptors the logs hold.
func (st *Store) OpenFiles() int { return st.files.Len() }

// Close closes every file.
func (st *Store) Close() { st.files.Close() }

// Dir is the directory of one topic's logs. It is made by the first write.
type Dir struct {
	store *Store
	name  string
	made  atomic.Bool

	syncMu          sync.Mutex
	linked, removed bool
}

// Dir returns the directory with a name under TopicsDir.
func (st *Store) Dir(name string) *Dir { return &Dir{store: st, name: TopicsDir + "/" + name} }

// Name returns the directory's name in the data directory.
func (d *Dir) Name() string { return d.name }

// NewLog returns an empty log.
func (d *Dir) NewLog(partition int32) *Log { return &Log{dir: d, partition: partition} }

func (d *Dir) make() error {
	if d.made.Load() {
		return nil
	}
	err := d.store.fs.MakeDir(d.name)
	d.made.Store(err == nil)
	return err
}

func (d *Dir) sync() error {
	d.syncMu.Lock()
	defer d.syncMu.Unlock()
	if d.removed {
		return nil
	}
	if err := d.store.fs.SyncDir(d.name); err != nil || d.linked {
		return err
	}
	err := d.store.fs.SyncDir(TopicsDir)
	d.linked = err == nil
	return err
}

package vfs

import (
	"io/fs"
	"sync"
)

// Cache keeps the most recently used files open. It never closes a file that is in use, so it can run over its
// limit while they are. It is safe for concurrent use, and does no I/O under its lock.
//
// Closing a file syncs nothing. A Sync after it has been opened again covers the earlier writes.
type Cache struct {
	fs    FS
	limit int

	mutex   sync.Mutex
	entries map[string]*cacheEntry
	idle    cacheEntry // anchors a ring of the entries with no user: idle.next is the newest, idle.previous the oldest
	closed  bool
}

type cacheEntry struct {
	name string

	opening sync.Mutex // guards file while the entry has users
	file    File       // nil until a user has opened it

	users          int
	forgotten      bool
	previous, next *cacheEntry
}

// NewCache returns a cache that keeps up to limit files of fs open.
func NewCache(fs FS, limit int) *Cache {
	c := &Cache{fs: fs, limit: limit, entries: make(map[string]*cacheEntry)}
	c.idle.previous, c.idle.next = &c.idle, &c.idle
	return c
}

// Use calls use with the named file, which it makes first if create is set and the file is missing.
// use must neither close the file nor keep it. It may call the cache.
func (c *Cache) Use(name string, create bool, use func(File) error) error {
	entry, evicted := c.acquire(name)
	if entry == nil {
		return pathError("open", c.fs.Path(name), fs.ErrClosed)
	}
	evicted.close()
	defer func() { c.release(entry).close() }()
	file, err := entry.open(c.fs, create)
	if err != nil {
		return err
	}
	return use(file)
}

// Forget closes a file once its users are done, and makes the next Use open it afresh.
// Call it after the file is removed, renamed or replaced.
func (c *Cache) Forget(name string) {
	c.mutex.Lock()
	unused := c.forget(c.entries[name])
	c.mutex.Unlock()
	unused.close()
}

// Len returns the number of files in the cache.
func (c *Cache) Len() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.entries)
}

// Close forgets every file, and makes Use fail with fs.ErrClosed.
func (c *Cache) Close() {
	c.mutex.Lock()
	c.closed = true
	unused := make([]*cacheEntry, 0, len(c.entries))
	for _, entry := range c.entries {
		unused = append(unused, c.forget(entry))
	}
	c.mutex.Unlock()
	for _, entry := range unused {
		entry.close()
	}
}

// acquire adds a user to the entry of name, which is nil if the cache is closed. The caller closes evicted.
func (c *Cache) acquire(name string) (entry, evicted *cacheEntry) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed {
		return nil, nil
	}
	entry = c.entries[name]
	if entry == nil {
		entry = &cacheEntry{name: name}
		c.entries[name] = entry
	} else if entry.users == 0 {
		entry.unlink()
	}
	entry.users++
	return entry, c.evict()
}

// release takes a user from entry, and returns an entry for the caller to close, or nil.
func (c *Cache) release(entry *cacheEntry) *cacheEntry {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	entry.users--
	switch {
	case entry.users > 0:
		return nil
	case entry.forgotten:
		return entry
	case entry.file == nil:
		delete(c.entries, entry.name)
		return nil
	}
	entry.previous, entry.next = &c.idle, c.idle.next
	entry.previous.next, entry.next.previous = entry, entry
	return c.evict()
}

// evict forgets the oldest idle entry if there are too many. Each call adds at most one, so one is enough.
func (c *Cache) evict() *cacheEntry {
	if len(c.entries) <= c.limit || c.idle.previous == &c.idle {
		return nil
	}
	return c.forget(c.idle.previous)
}

// forget takes entry out of the cache, and returns it if it has no user left to close it.
func (c *Cache) forget(entry *cacheEntry) *cacheEntry {
	if entry == nil {
		return nil
	}
	delete(c.entries, entry.name)
	entry.forgotten = true
	if entry.users > 0 {
		return nil
	}
	entry.unlink()
	return entry
}

func (e *cacheEntry) unlink() { e.previous.next, e.next.previous = e.next, e.previous }

// open lets each user try in turn until one succeeds, so that none is given another's failure.
func (e *cacheEntry) open(fs FS, create bool) (file File, err error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	switch {
	case e.file != nil:
	case create:
		e.file, err = fs.Create(e.name)
	default:
		e.file, err = fs.Open(e.name)
	}
	return e.file, err
}

// close accepts a nil entry. It drops the error, because only Sync says whether written bytes are safe.
func (e *cacheEntry) close() {
	if e != nil && e.file != nil {
		_ = e.file.Close()
	}
}

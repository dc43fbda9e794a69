package vfs

import (
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
)

// Pins is an FS that puts off removing the files that someone still has to read. It is safe for concurrent use.
type Pins struct {
	FS
	mutex  sync.Mutex
	counts map[string]int
	doomed map[string]bool
}

// NewPins returns fs with nothing pinned.
func NewPins(fs FS) *Pins { return &Pins{FS: fs, counts: map[string]int{}, doomed: map[string]bool{}} }

// Pin keeps files, and the directories that they are in, until release is called. It does no I/O.
func (p *Pins) Pin(names []string) (release func() error) {
	p.count(names, 1)
	return func() error {
		p.count(names, -1)
		return p.removeDoomed()
	}
}

func (p *Pins) count(names []string, change int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, file := range names {
		for _, name := range []string{file, path.Dir(file)} {
			if p.counts[name] += change; p.counts[name] == 0 {
				delete(p.counts, name)
			}
		}
	}
}

// removeDoomed holds the lock throughout, so that it cannot remove a file that has just been put in a doomed one's place.
func (p *Pins) removeDoomed() (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.doomed)) {
		if p.counts[name] == 0 {
			delete(p.doomed, name)
			err = errors.Join(err, p.FS.Remove(name))
		}
	}
	return err
}

// Remove implements FS.
func (p *Pins) Remove(name string) error {
	p.mutex.Lock()
	pinned := p.counts[name] > 0
	if pinned {
		p.doomed[name] = true
	}
	p.mutex.Unlock()
	if pinned {
		return nil
	}
	return p.FS.Remove(name)
}

// Rename implements FS. A file that takes the name of one whose removal was put off is wanted, and stays.
func (p *Pins) Rename(from, to string) error {
	p.mutex.Lock()
	delete(p.doomed, to)
	p.mutex.Unlock()
	return p.FS.Rename(from, to)
}

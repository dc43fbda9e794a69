package broker

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/core/batch"
	"weir/core/home"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/vfs"
)

// asideDir has a numbered directory for each repair, with a copy of every file that it changed or gave up.
const asideDir = "aside"

type repair struct {
	*inspection
	aside string // made for the first file
}

// Repair is Verify, and then mends what it can. The files that it replaces go at the broker's next start, and copies
// of them stay. If it is interrupted, it can be run again.
func Repair(disk vfs.FS) (DataReport, error) { return withInspection(disk, (*inspection).mend) }

func (in *inspection) mend() error {
	if len(in.mends) == 0 {
		return nil
	}
	r := &repair{inspection: in}
	for _, mend := range in.mends {
		if err := mend(r); err != nil {
			return err
		}
	}
	in.store.Freeze(false)
	if err := in.store.Settle(in.topics.logs()); err != nil {
		return err
	}
	// The old journal points into segments that have been replaced.
	position, err := journal.Create(in.fs)
	if err != nil {
		return err
	}
	checkpoint := journal.Checkpoint{Position: position, Salt: in.salt, Parts: in.freezeParts()()}
	return checkpoint.Store(in.fs)
}

func (r *repair) mendSegment(p *partition, found log.Examination) error {
	if err := r.keep(found.Name, 0); err != nil {
		return err
	}
	p.log.Reinstate()
	return found.Mend(func(gap log.Gap) (markers []batch.Batch) {
		// A consumer that never came to the end of an aborted transaction would drop its producer's later records.
		for _, aborted := range p.abortedIn(gap.From, gap.Until) {
			if aborted.Marker < gap.Until {
				markers = append(markers, batch.AppendMarker(nil, aborted.ID, aborted.Epoch, false, 0))
				markers[len(markers)-1].Stamp(aborted.Marker, 0)
			}
		}
		return markers
	})
}

// keepUnreplayed keeps the journal, and whatever only its lost entries referred to.
func (r *repair) keepUnreplayed() error {
	files, known := r.topics.storedFiles(), map[string]int64{}
	for _, segment := range files.segments {
		known[segment.Name] = segment.Bytes
	}
	for _, name := range files.whole {
		known[name] = math.MaxInt64
	}
	topics, err := r.fs.List(log.TopicsDir)
	if err != nil {
		return err
	}
	dirs := []string{journal.Dir, home.Dir, modulesDir}
	for _, name := range topics {
		if madeByBroker.MatchString(name) {
			dirs = append(dirs, log.TopicsDir+"/"+name)
		}
	}
	for _, dir := range dirs {
		names, err := r.fs.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, name := range slices.DeleteFunc(names, log.IsIndex) {
			if err := r.keep(dir+"/"+name, known[dir+"/"+name]); err != nil {
				return err
			}
		}
	}
	return r.keep(journal.CheckpointFile, 0)
}

func (r *repair) remove(name string) error {
	if err := r.keep(name, 0); err != nil {
		return err
	}
	return r.fs.Remove(name)
}

// keep copies a file aside, durably, if it holds more than beyond bytes.
func (r *repair) keep(name string, beyond int64) error {
	file, err := r.fs.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	size, err := file.Size()
	if err != nil || size <= beyond {
		return err
	}
	if err := r.makeAside(); err != nil {
		return err
	}
	contents := io.NewSectionReader(file, 0, size)
	if err := vfs.Fill(r.fs, r.aside+"/"+strings.ReplaceAll(name, "/", "_"), contents); err != nil {
		return err
	}
	return r.fs.SyncDir(r.aside)
}

func (r *repair) makeAside() error {
	if r.aside != "" {
		return nil
	}
	if err := r.fs.MakeDir(asideDir); err != nil {
		return err
	}
	earlier, err := r.fs.List(asideDir)
	if err != nil {
		return err
	}
	number := 1
	for slices.Contains(earlier, strconv.Itoa(number)) {
		number++
	}
	r.aside = asideDir + "/" + strconv.Itoa(number)
	r.Aside = r.fs.Path(r.aside)
	return errors.Join(r.fs.MakeDir(r.aside), r.fs.SyncDir(asideDir), r.fs.SyncDir("."))
}

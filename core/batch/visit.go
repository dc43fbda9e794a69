package batch

import (
	"errors"
	"sync"
)

// runRecords is the most records that a visitor is shown at once. A batch may have millions, each far larger as a Record.
const runRecords = 4096

// A stored batch can decompress to thousands of times its size. So all who visit one, over the whole process, share a
// few desks of modest size, and one hall for the batches that outgrow those.
var (
	desks = make(chan struct{}, 4)
	hall  sync.Mutex

	visits = sync.Pool{New: func() any { return new(visit) }}
)

type visit struct {
	reader Reader
	header [HeaderSize]byte
	run    []Record
}

// Visit shows the records of a stored batch in runs, none of them empty. A run is valid only during its call, which
// must not wait for another Visit. The batch's checksum is left to Batch.Intact.
func Visit(b Batch, show func(run []Record) error) error {
	if err := checkWhole(b); err != nil || b.Count() == 0 {
		return err
	}
	v, _ := visits.Get().(*visit)
	defer visits.Put(v)
	if b = b[:b.Size()]; b.Codec() == None {
		return v.open(b, false, show)
	}
	desks <- struct{}{}
	err := v.open(b, true, show)
	<-desks
	if !errors.Is(err, ErrOutgrown) {
		return err
	}
	hall.Lock()
	defer hall.Unlock()
	return v.open(b, false, show)
}

func (v *visit) open(b Batch, modest bool, show func([]Record) error) error {
	v.reader.Modest = modest
	defer v.reader.Reset()
	data, err := v.reader.unpack(b)
	header := Batch(append(v.header[:0], b[:HeaderSize]...))
	for left := b.Count(); left > 0 && err == nil; left -= header.Count() {
		header.putInt32(countAt, min(left, runRecords))
		end := len(data)
		if left > runRecords {
			end = endOfRun(data)
		}
		v.run = v.run[:0]
		if _, err = walk(header, data[:end], &v.run); err == nil {
			err = show(v.run)
		}
		clear(v.run) // or the pool would keep what they point at
		data = data[end:]
	}
	return err
}

// endOfRun leaves malformed records for walk to find.
func endOfRun(data []byte) (end int) {
	for range runRecords {
		length, at := varint(data, end, past32Bits)
		end = min(skip(at, length), len(data))
	}
	return end
}

package log_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/fault"
	"weir/core/log"
	"weir/core/vfs"
)

// fixture is a log beside a plain list of what was appended to it.
type fixture struct {
	*testing.T
	disk    *vfs.Sim
	store   *log.Store
	log     *log.Log
	random  *rand.Rand
	batches []batch.Batch
	times   []int64 // by offset
}

func newFixture(t *testing.T, seed uint64) *fixture {
	t.Helper()
	f := &fixture{T: t, disk: vfs.NewSim(seed), random: rand.New(rand.NewPCG(seed, 0))}
	f.check(f.disk.MakeDir(log.TopicsDir))
	f.check(f.disk.SyncDir("."))
	f.open()
	return f
}

func (f *fixture) open() {
	f.store = log.NewStore(log.Options{
		FS: f.disk, OpenFiles: 2, BufferBytes: 40 << 10, Parallelism: 1, Background: finish, OnDamage: func(error) {},
	})
	f.store.Recovered()
	f.log = f.store.Dir("t").NewLog(0)
}

func finish(step func() bool) {
	for more := true; more; {
		more = step()
	}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) append(batches int) {
	for range batches {
		var builder batch.Builder
		builder.Start(nil, batch.Traits{ProducerID: -1, ProducerEpoch: -1})
		base := int64(len(f.times))
		for range 1 + f.random.IntN(4) {
			f.times = append(f.times, int64(len(f.times))+f.random.Int64N(30))
			builder.Add(f.times[len(f.times)-1], batch.AppendBody(nil, nil, make([]byte, 1<<f.random.IntN(15)), nil))
		}
		b, source := batch.Batch(builder.Finish()), log.Source(f.random.IntN(2))
		b.Stamp(base, 0)
		f.batches = append(f.batches, b)
		mark := f.log.Append(b, source, f.random.IntN(40) == 0, 0)
		if source == log.Borrowed {
			f.check(f.log.Flush())
		}
		mark.Commit()
		f.check(f.store.Relieve())
	}
}

// restart stores a checkpoint, cuts the power and restores it.
func (f *fixture) restart() {
	r := &kbin.Reader{Src: f.log.Snapshot(nil)}
	f.check(f.store.Settle([]*log.Log{f.log}))
	f.disk = f.disk.PowerCut()
	f.open()
	f.log.Restore(r)
	f.check(r.Complete())
}

func (f *fixture) read(q log.Query) ([]byte, error) {
	extent, err := f.log.Read(q, new([]byte))
	if err != nil || extent.Bytes != nil || extent.Length == 0 {
		return extent.Bytes, err
	}
	data := make([]byte, extent.Length)
	return data, extent.WithFile(func(file vfs.File) error {
		_, err := file.ReadAt(data, extent.Position)
		return err
	})
}

func (f *fixture) checkReads() {
	for range 30 {
		first := f.random.IntN(len(f.batches))
		last := first + f.random.IntN(len(f.batches)-first)
		q := log.Query{
			From: f.batches[first].BaseOffset() + f.random.Int64N(int64(f.batches[first].Count())), Until: f.batches[last].LastOffset() + 1,
			MaxBytes: 1 << f.random.IntN(21), AtLeastOne: f.random.IntN(2) == 0,
		}
		got, err := f.read(q)
		f.check(err)
		if fits := q.AtLeastOne || int64(len(f.batches[first])) <= q.MaxBytes; fits != (len(got) > 0) {
			f.Fatalf("%+v gave %d bytes", q, len(got))
		}
		if int64(len(got)) > max(q.MaxBytes, int64(len(f.batches[first]))) {
			f.Fatalf("%+v gave %d bytes", q, len(got))
		}
		for i := first; len(got) > 0; i++ {
			if i > last || !bytes.HasPrefix(got, f.batches[i]) {
				f.Fatalf("%+v went wrong at batch %d", q, i)
			}
			got = got[len(f.batches[i]):]
		}
		f.checkTime(f.random.Int64N(int64(len(f.times))+40), q.Until)
	}
}

func (f *fixture) checkTime(millis, until int64) {
	want, newest := int64(-1), int64(0)
	for offset, time := range f.times[:until] {
		if time >= millis && want < 0 {
			want = int64(offset)
		}
		if time > f.times[newest] {
			newest = int64(offset)
		}
	}
	found, ok, err := f.log.FirstSince(millis, until)
	if err != nil || ok != (want >= 0) || (ok && found.Offset != want) {
		f.Fatalf("time %d is at %+v, want offset %d: %v", millis, found, want, err)
	}
	if found, _, err = f.log.Newest(until); err != nil || found.Offset != newest {
		f.Fatalf("the newest below %d is %+v, want offset %d: %v", until, found, newest, err)
	}
}

func TestReadsAndSearchesMatchWhatWasAppended(t *testing.T) {
	for seed := range uint64(8) {
		f := newFixture(t, seed)
		for range 4 {
			f.append(40)
			f.checkReads()
			// The power cut takes a share of the index files, which are never synced.
			f.restart()
			f.log.Inherit()
			f.append(5)
			f.checkReads()
			f.log.ShedIndexes()
			f.log.ShedIndexes()
			f.checkReads()
		}
	}
}

func TestTrimmedSegmentsAreOutOfRangeAndTheirFilesGo(t *testing.T) {
	f := newFixture(t, 3)
	f.append(200)
	f.restart()
	segments := f.log.Segments(nil)
	f.log.Trim(segments[1].Base + 1)
	if _, err := f.read(log.Query{From: segments[1].Base, Until: 1 << 30, MaxBytes: 1 << 20}); !errors.Is(err, kerr.OffsetOutOfRange) {
		t.Fatalf("got %v", err)
	}
	for _, retired := range f.store.TakeRetired() {
		f.check(retired.Remove())
	}
	names, err := f.disk.List("topics/t")
	f.check(err)
	if logs := strings.Count(strings.Join(names, " "), ".log"); logs != len(segments)-1 {
		t.Fatalf("%d files are left of %d", logs, len(segments))
	}
}

func TestAShortenedSegmentIsReportedAndTakesTheLogOutOfService(t *testing.T) {
	f := newFixture(t, 3)
	f.append(20)
	f.restart()
	file, err := f.disk.Open("topics/t/0-00000000000000000000.log")
	f.check(err)
	f.check(file.Truncate(10))
	_, err = f.read(log.Query{Until: 1 << 30, MaxBytes: 1 << 20})
	if !errors.Is(err, fault.ErrDamaged) || !strings.Contains(err.Error(), "0.log at byte 10") || f.log.Tail().Damage == nil {
		t.Fatalf("got %v", err)
	}
}

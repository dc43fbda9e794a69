package log_test

import (
	"strings"
	"testing"

	"weir/core/log"
	"weir/core/vfs"
)

// overwrite puts bytes somewhere into the first segment's file of that extension.
func (f *fixture) overwrite(extension string, position uint32, junk []byte) {
	name := strings.TrimSuffix(f.log.Files()[0].Name, ".log") + extension
	stored, err := vfs.ReadFile(f.disk, name)
	f.check(err)
	copy(stored[int(position)%len(stored):], junk)
	file, err := f.disk.Open(name)
	f.check(err)
	_, err = file.WriteAt(stored, 0)
	f.check(err)
	f.check(file.Close())
}

func settledFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, 1)
	f.append(20)
	f.restart()
	return f
}

// FuzzIndex wants the right records whatever an index file holds.
func FuzzIndex(f *testing.F) {
	f.Add(uint32(8), []byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, position uint32, junk []byte) {
		f := settledFixture(t)
		f.overwrite(".index", position, junk)
		f.checkReads()
	})
}

// FuzzSegment wants damage that a read meets to be found by an examination too.
func FuzzSegment(f *testing.F) {
	f.Add(uint32(8), []byte("\x7f\xff\xff\xff"))
	f.Add(uint32(70), []byte("x"))
	f.Fuzz(func(t *testing.T, position uint32, junk []byte) {
		f := settledFixture(t)
		f.overwrite(".log", position, junk)
		examined, err := f.log.Files()[0].Examine()
		f.check(err)
		_, err = f.read(log.Query{Until: int64(len(f.times)), MaxBytes: 1 << 30})
		if err != nil && len(examined.Gaps) == 0 {
			t.Fatalf("the segment passes for intact, but a read fails: %v", err)
		}
	})
}

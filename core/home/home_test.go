package home

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"weir/core/vfs"
)

type known struct {
	partition int32
	era       uint32
	scattered bool
}

// model is a table, the slow way.
type model map[uint64]known

func (m model) add(hash uint64, partition int32, era uint32) {
	was, ok := m[hash]
	m[hash] = known{partition, era, ok && was.era == era && (was.scattered || was.partition != partition)}
}

type fixture struct {
	*testing.T
	disk   vfs.FS
	random *rand.Rand
	hashes []uint64
	model  model
}

func newFixture(t *testing.T, seed uint64, keys int) *fixture {
	t.Helper()
	f := &fixture{T: t, disk: vfs.NewSim(seed), random: rand.New(rand.NewPCG(seed, 0)), model: model{}, hashes: []uint64{0, 1<<64 - 1}}
	f.check(f.disk.MakeDir(Dir))
	for range keys {
		f.hashes = append(f.hashes, f.random.Uint64())
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) show(b *Builder, era, modelEra uint32) {
	b.runLimit = 64
	for range f.random.IntN(len(f.hashes)) + 1 {
		hash, partition := f.hashes[f.random.IntN(len(f.hashes))], f.random.Int32N(3)
		f.check(b.Add(hash, partition, era))
		f.model.add(hash, partition, modelEra)
	}
}

func (f *fixture) seal(b *Builder, below []Layer) *Table {
	defer b.Close()
	layer, err := b.Seal(f.random.Int64N(200))
	f.check(err)
	if layer.Keys > 0 {
		below = append(below, layer)
	}
	table, err := Open(f.disk, below)
	f.check(err)
	f.check(table.Verify())
	values := make([]Value, len(f.hashes))
	table.FindAll(f.hashes, values)
	for i, got := range values {
		want, ok := f.model[f.hashes[i]]
		if ok != (got != 0) || got.Scattered() != want.scattered || (ok && !want.scattered && got.Partition() != want.partition) {
			f.Fatalf("key %x is %x, want %+v", f.hashes[i], got, want)
		}
	}
	return table
}

func TestATableKnowsWhatItWasShownThroughRoundsAndGenerations(t *testing.T) {
	for seed := range uint64(100) {
		f := newFixture(t, seed, 1+int(seed)*5)
		builder := NewBuilder(f.disk, Dir+"/first", 2, nil)
		f.show(builder, 1, 1)
		f.show(builder, 2, 2)
		table := f.seal(builder, nil)
		for _, name := range []string{"/a", "/b", "/c", "/e", "/f"} {
			top, below := NewTopBuilder(f.disk, Dir+name, table, name == "/b")
			f.show(top, 1, 2)
			table = f.seal(top, below)
		}
		builder = NewBuilder(f.disk, Dir+"/next", 1, table)
		f.show(builder, 1, 3)
		table = f.seal(builder, nil)
		top, below := NewTopBuilder(f.disk, Dir+"/d", table, true)
		f.show(top, 1, 3)
		f.seal(top, below)
	}
}

func TestLayersDoNotPileUpOverManyRounds(t *testing.T) {
	const rounds, keysEach = 64, 50
	f := newFixture(t, 1, rounds*keysEach)
	table := &Table{}
	for round := range rounds {
		top, below := NewTopBuilder(f.disk, fmt.Sprint(Dir, "/", round), table, false)
		for _, hash := range f.hashes[round*keysEach:][:keysEach] {
			f.check(top.Add(hash, 1, 1))
		}
		layer, err := top.Seal(0)
		f.check(err)
		table, err = table.Restack(f.disk, append(below, layer))
		if f.check(err); len(table.layers) > 5 {
			t.Fatalf("round %d leaves %d layers", round, len(table.layers))
		}
	}
	for _, hash := range f.hashes[:rounds*keysEach] {
		if table.Find(hash) == 0 {
			t.Fatalf("key %x was lost", hash)
		}
	}
}

func TestATableTakesAtMostSixteenBytesAKeyAndNoticesDamage(t *testing.T) {
	f := newFixture(t, 1, 50_000)
	builder := NewBuilder(f.disk, Dir+"/table", 1, nil)
	for _, hash := range f.hashes {
		f.check(builder.Add(hash, 1, 1))
	}
	layer, err := builder.Seal(0)
	f.check(err)
	if layer.Keys != int64(len(f.hashes)) || layer.Bytes > 16*layer.Keys {
		t.Fatalf("%d keys take %d bytes", layer.Keys, layer.Bytes)
	}
	file, err := f.disk.Open(layer.File)
	f.check(err)
	_, err = file.WriteAt([]byte("damage"), 1000)
	f.check(err)
	table, err := Open(f.disk, []Layer{layer})
	f.check(err)
	if table.Verify() == nil {
		t.Fatal("the damage went unnoticed")
	}
}

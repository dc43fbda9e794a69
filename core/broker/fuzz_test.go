package broker

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/commit"
	"weir/core/group"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/producer"
	"weir/core/quota"
	"weir/core/route"
	"weir/core/txn"
	"weir/core/vfs"
)

func emptyTopics() *topicSet {
	return newTopicSet(log.NewStore(log.Options{FS: vfs.NewSim(1), OpenFiles: 1, BufferBytes: 1 << 20, Parallelism: 1, OnDamage: func(error) {}}))
}

func emptyParts() []journal.Part {
	still := clock.NewSim(time.Unix(1, 0))
	return []journal.Part{
		emptyTopics(), group.New(group.Options{Clock: still, Logger: slog.New(slog.DiscardHandler), Limits: catalog.DefaultLimits().Groups}),
		txn.New(txn.Options{Clock: still}), journal.Small(producer.NewIDs(nil)), journal.Small(quota.NewStore(nil)), journal.Small(access.NewStore(nil)),
	}
}

func someAppend() *appendEntry {
	var builder batch.Builder
	builder.Start(nil, batch.Traits{ProducerID: 1, Transactional: true})
	builder.Add(1, batch.AppendBody(nil, []byte("k"), []byte("v"), nil))
	return &appendEntry{receipts: []producer.Receipt{{ID: 1, Count: 1}}, pieces: []piece{{batch: builder.Finish(), roll: true, keyed: true}}}
}

// FuzzSnapshots gives each part any bytes. What a part takes, it must be able to save and to take again.
func FuzzSnapshots(f *testing.F) {
	for i, part := range emptyParts() {
		f.Add(uint8(i), part.Freeze()())
	}
	topics := emptyTopics()
	topics.putTopic(&edit{Topic: &catalog.Topic{Name: "t", Partitions: 2}, Generation: &route.Generation{}}).applyAppend(someAppend(), log.Stored, &commit.Ticket{})
	f.Add(uint8(0), topics.Freeze()())
	f.Add(uint8(1), []byte("\x01\x2a\x01\x02g\x02\x02t\x04\x00\x54\x06\x02m\xd0\x0f\x00\x04\x00\x01\x00\x00\x00"))
	f.Add(uint8(2), []byte("\x02x\x02\x00\x01\x02\x02\x02\x01\x01\x00\x00\x02\x02g\x00\x00"))
	f.Fuzz(func(t *testing.T, which uint8, snapshot []byte) {
		parts := emptyParts()
		i := int(which) % len(parts)
		if parts[i].Restore(snapshot) != nil {
			return
		}
		if err := emptyParts()[i].Restore(parts[i].Freeze()()); err != nil {
			t.Fatalf("%T refuses its own snapshot: %v", parts[i], err)
		}
	})
}

// FuzzEntries gives any bytes to the decoders of appends, holds and the entries of groups.
func FuzzEntries(f *testing.F) {
	chunks, _ := someAppend().encode(nil, nil)
	f.Add(chunks[0].Bytes[journal.EntryHeaderSize:])
	f.Add([]byte("\x06\x02g\x0a\xd0\x0f\x02y\x02p\x02m\x02\x02m\x02i\x02c\x02h\xe0\x5d\xe0\x5d\x02\x02p\x02M\x02A"))
	f.Fuzz(func(t *testing.T, entry []byte) {
		var e appendEntry
		if len(entry) > 0 && e.decode(entry) == nil {
			for _, p := range e.pieces {
				if len(p.batch) < batch.HeaderSize || !bytes.Contains(entry, p.batch) {
					t.Fatalf("a piece is %x", p.batch)
				}
			}
		}
		var aligner route.Aligner
		if aligner.Apply(entry) == nil {
			if err := new(route.Aligner).Apply(aligner.Snapshot()); err != nil {
				t.Fatalf("the holds' snapshot is refused: %v", err)
			}
		}
		if groups := emptyParts()[1]; groups.Apply(entry) == nil {
			if err := emptyParts()[1].Restore(groups.Freeze()()); err != nil {
				t.Fatalf("the groups' snapshot is refused: %v", err)
			}
		}
	})
}

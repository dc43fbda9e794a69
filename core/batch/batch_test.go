package batch

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestGettersNeedOnlyTheHeader(t *testing.T) {
	d := threeRecords()
	d.Attributes, d.ProducerID, d.ProducerEpoch, d.FirstSequence = 0x10, 1<<40, 300, 70_000
	whole := d.encode(LZ4)
	whole.Stamp(1<<33, 6)
	b := whole[:HeaderSize:HeaderSize]
	got := []int64{b.BaseOffset(), b.LastOffset(), int64(b.Size()), int64(b.LeaderEpoch()), b.BaseTimestamp(), b.MaxTimestamp(), int64(b.BaseSequence()), int64(b.Count())}
	want := []int64{1 << 33, 1<<33 + 2, int64(len(whole)), 6, someTime, someTime + 20, 70_000, 3}
	if !slices.Equal(got, want) || b.Control() || b.Traits() != (Traits{Codec: LZ4, Transactional: true, ProducerID: 1 << 40, ProducerEpoch: 300}) {
		t.Errorf("got %v and %+v, want %v", got, b.Traits(), want)
	}
	if !whole.Intact() || b.Intact() || Batch(nil).Intact() {
		t.Error("only the whole batch should be intact")
	}
}

func TestLogAppendTimeReplacesEveryTimestamp(t *testing.T) {
	b := threeRecords().encode(Gzip)
	b.SetLogAppendTime(someTime + 5000)
	ours, err := new(Reader).Records(b, nil)
	theirs, _ := clientRead(t, b)
	if err != nil || len(ours) != 3 || len(theirs) != 3 {
		t.Fatalf("got %d and %d records, %v", len(ours), len(theirs), err)
	}
	for i := range ours {
		if ours[i].Timestamp != someTime+5000 || theirs[i].Timestamp.UnixMilli() != someTime+5000 {
			t.Errorf("record %d: got %d and %v", i, ours[i].Timestamp, theirs[i].Timestamp)
		}
	}
}

func TestRecordsOfACompactedBatch(t *testing.T) {
	d := threeRecords()
	d.FirstOffset, d.records, d.NumRecords = 100, d.records[1:2], 1
	b := d.encode(Zstd)
	records, err := new(Reader).Records(b, nil)
	wantCode(t, err, nil)
	wantRecords(t, records, d)
	_, err = new(Reader).Records(b[:len(b)-1], nil)
	wantCode(t, err, kerr.CorruptMessage)
}

func TestConsumersStepOverAnEmptyBatch(t *testing.T) {
	b := Batch(AppendEmpty([]byte("before"), 10, 5, 3)[len("before"):])
	ours, err := new(Reader).Records(b, nil)
	theirs, next := clientRead(t, b)
	if err != nil || len(ours)+len(theirs) > 0 || next != 15 || !b.Intact() || b.LeaderEpoch() != 3 {
		t.Errorf("got %v, %v, next offset %d, error %v", ours, theirs, next, err)
	}
}

func TestBuilderWithNoRecordsAppendsNothing(t *testing.T) {
	forEachCodec(t, everyCodec, func(t *testing.T, codec Codec) {
		var builder Builder
		builder.Start([]byte("before"), Traits{Codec: codec})
		if got := builder.Finish(); string(got) != "before" {
			t.Errorf("got %q", got)
		}
	})
}

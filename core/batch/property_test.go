package batch

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"weir/core/fault"
)

// TestMain fixes the properties' seed. The flag -rapid.seed picks another.
func TestMain(m *testing.M) {
	must(flag.Set("rapid.seed", "1"))
	os.Exit(m.Run())
}

var (
	anyField = rapid.OneOf(rapid.Just[[]byte](nil), rapid.Just([]byte{}), rapid.SliceOfN(rapid.Byte(), 1, 8),
		rapid.Map(rapid.IntRange(50, 9000), func(size int) []byte { return bytes.Repeat([]byte{byte(size)}, size) }))
	anyHeader = rapid.Custom(func(t *rapid.T) kmsg.Header {
		return kmsg.Header{Key: rapid.StringN(0, 4, -1).Draw(t, "name"), Value: anyField.Draw(t, "value")}
	})
	anyRecord = rapid.Custom(func(t *rapid.T) kmsg.Record {
		return kmsg.Record{
			Key: anyField.Draw(t, "key"), Value: anyField.Draw(t, "value"), Headers: rapid.SliceOfN(anyHeader, 0, 3).Draw(t, "headers"),
			TimestampDelta64: rapid.Int64Range(-someTime, 1<<42).Draw(t, "delta"),
		}
	})
	anyDraft = rapid.Map(rapid.SliceOfN(anyRecord, 1, 80), func(records []kmsg.Record) *draft { return newDraft(records...) })
	anyCodec = rapid.SampledFrom(everyCodec)
)

func TestRebuiltBatchesReadTheSame(t *testing.T) {
	var reader Reader
	var builder Builder
	rapid.Check(t, func(t *rapid.T) {
		defer reader.Reset()
		d := anyDraft.Draw(t, "draft")
		var kept []Record
		_, err := reader.Check(d.encode(anyCodec.Draw(t, "sent as")), lenient, &kept)
		wantCode(t, err, nil)
		wantRecords(t, kept, d)

		traits := Traits{Codec: anyCodec.Draw(t, "rebuilt as"), ProducerID: 7, ProducerEpoch: 2, Transactional: rapid.Bool().Draw(t, "transactional")}
		before := anyField.Draw(t, "before")
		builder.Start(bytes.Clone(before), traits)
		for _, record := range kept {
			builder.Add(record.Timestamp, record.Body)
		}
		size, count := builder.Len(), builder.Count()
		built := builder.Finish()
		b := Batch(built[len(before):])
		if !bytes.HasPrefix(built, before) || !b.Intact() || b.Traits() != traits || b.MaxTimestamp() != d.MaxTimestamp ||
			b.BaseSequence() != -1 || count != len(kept) || traits.Codec == None && size != len(b) {
			t.Fatalf("wrong header %x, for %d records in %d bytes", b[:HeaderSize], count, size)
		}
		again, err := reader.Records(b, nil)
		wantCode(t, err, nil)
		wantRecords(t, again, d)
		wantClientRecords(t, b, d)
	})
}

func wantClientRecords(t *rapid.T, b Batch, want *draft) {
	got, next := clientRead(t, b)
	if len(got) != len(want.records) || next != int64(len(got)) {
		t.Fatalf("franz-go reads %d of %d records, up to offset %d", len(got), len(want.records), next)
	}
	for i, record := range want.records {
		same := sameField(got[i].Key, record.Key) && sameField(got[i].Value, record.Value) &&
			got[i].Timestamp.UnixMilli() == someTime+record.TimestampDelta64 && len(got[i].Headers) == len(record.Headers)
		for j, header := range record.Headers {
			same = same && got[i].Headers[j].Key == header.Key && sameField(got[i].Headers[j].Value, header.Value)
		}
		if !same {
			t.Fatalf("franz-go reads record %d as %+v, want %+v", i, got[i], record)
		}
	}
}

// checkAnything gives data a right length and checksum, so that it reaches the codecs and the records.
// Whatever it holds, it must be refused with a code or else be readable by a client.
func checkAnything(t tester, data []byte) {
	b := Batch(bytes.Clone(data))
	var reader Reader
	_, _ = reader.Records(b, nil)
	if len(b) >= HeaderSize {
		b.seal()
	}
	var kept []Record
	if _, err := reader.Check(b, lenient, &kept); err != nil {
		if fault.Code(err) == kerr.UnknownServerError.Code {
			t.Fatalf("an error without a code: %v", err)
		}
		return
	}
	if !b.Intact() || len(kept) != int(b.Count()) {
		t.Fatalf("accepted %x, with %d records", b, len(kept))
	}
	if theirs, _ := clientRead(t, b); len(theirs) != len(kept) {
		t.Fatalf("accepted %x, with %d records, of which franz-go reads %d", b, len(kept), len(theirs))
	}
}

func TestChangedBatchesAreRefusedOrReadable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := anyDraft.Draw(t, "draft").encode(anyCodec.Draw(t, "codec"))
		for range 20 {
			changed := bytes.Clone(b)
			changed[rapid.IntRange(0, len(b)-1).Draw(t, "position")] = rapid.Byte().Draw(t, "byte")
			checkAnything(t, changed)
			checkAnything(t, changed[:rapid.IntRange(0, len(b)).Draw(t, "length")])
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, codec := range everyCodec {
		f.Add([]byte(threeRecords().encode(codec)))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnything(t, data) })
}

package batch

import (
	"bytes"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var strict = Rules{MaxBytes: 2000, RequireKeys: true, AllowZstd: true, MinTimestamp: someTime - 1e11, MaxTimestamp: someTime + 1e12}

func drafted(spoil func(*draft)) func(Codec) []byte {
	return func(codec Codec) []byte {
		d := threeRecords()
		spoil(d)
		return d.encode(codec)
	}
}

func encoded(spoil func([]byte) []byte) func(Codec) []byte {
	return func(codec Codec) []byte { return spoil(threeRecords().encode(codec)) }
}

// oneRecord wraps the bytes of a record, whose varints are zigzag: 0, 1, 2, 3 and 4 mean 0, -1, 1, -2 and 2.
func oneRecord(record ...byte) func(Codec) []byte {
	return func(codec Codec) []byte { return newDraft(kmsg.Record{}).around(codec, clientCompress(codec, record)) }
}

var verdicts = []struct {
	name  string
	batch func(Codec) []byte
	want  *kerr.Error
}{
	{"good", drafted(func(*draft) {}), nil},
	{"nothing", encoded(func([]byte) []byte { return []byte{} }), kerr.InvalidRecord},
	{"cut in the header", encoded(func(b []byte) []byte { return b[:30] }), kerr.InvalidRecord},
	{"cut in the records", encoded(func(b []byte) []byte { return b[:len(b)-1] }), kerr.InvalidRecord},
	{"two batches", encoded(func(b []byte) []byte { return slices.Concat(b, b) }), kerr.InvalidRecord},
	{"a byte after the batch", encoded(func(b []byte) []byte { return append(b, 0) }), kerr.InvalidRecord},
	{"negative length", encoded(func(b []byte) []byte { b[8] = 0xff; return b }), kerr.CorruptMessage},
	{"length within the header", encoded(func(b []byte) []byte { b[10], b[11] = 0, 28; return b[:40] }), kerr.CorruptMessage},
	{"wrong checksum", encoded(func(b []byte) []byte { b[len(b)-1]++; return b }), kerr.CorruptMessage},
	{"old format", drafted(func(d *draft) { d.Magic = 1 }), kerr.InvalidRecord},
	{"future format", drafted(func(d *draft) { d.Magic = 3 }), kerr.CorruptMessage},
	{"unknown codec", drafted(func(d *draft) { d.Attributes = 7 }), kerr.InvalidRecord},
	{"base offset", drafted(func(d *draft) { d.FirstOffset = 5 }), kerr.InvalidRecord},
	{"too large", func(c Codec) []byte { return threeRecords().around(c, make([]byte, 2000)) }, kerr.MessageTooLarge},
	{"no records", func(c Codec) []byte { return newDraft().encode(c) }, kerr.InvalidRecord},
	{"count against last offset", drafted(func(d *draft) { d.LastOffsetDelta++ }), kerr.InvalidRecord},
	{"fewer records than counted", drafted(func(d *draft) { d.LastOffsetDelta++; d.NumRecords++ }), kerr.InvalidRecord},
	{"more records than counted", drafted(func(d *draft) { d.LastOffsetDelta--; d.NumRecords-- }), kerr.InvalidRecord},
	{"offset deltas", drafted(func(d *draft) { d.records[1].OffsetDelta = 0 }), kerr.InvalidRecord},
	{"control", drafted(func(d *draft) { d.Attributes = 0x20 }), kerr.InvalidRecord},
	{"producer without a sequence", drafted(func(d *draft) { d.ProducerID, d.ProducerEpoch = 9, 0 }), kerr.InvalidRecord},
	{"null key", drafted(func(d *draft) { d.records[2].Key = nil }), kerr.InvalidRecord},
	{"too early", drafted(func(d *draft) { d.records[1].TimestampDelta64 = -1e12 }), kerr.InvalidTimestamp},
	{"too late", drafted(func(d *draft) { d.records[1].TimestampDelta64 = 1e13 }), kerr.InvalidTimestamp},
	{"null key and too late", drafted(func(d *draft) { d.records[0].Key, d.records[1].TimestampDelta64 = nil, 1e13 }), kerr.InvalidTimestamp},
	{"no timestamp", drafted(func(d *draft) { d.records[1].TimestampDelta64 = -1 - someTime }), nil},
	{"log append time", drafted(func(d *draft) { d.Attributes = 0x08 }), nil},
	{"smallest record", oneRecord(12, 0, 0, 0, 0, 1, 0), nil},
	{"record longer than its fields", oneRecord(14, 0, 0, 0, 0, 1, 0, 0), kerr.InvalidRecord},
	{"record shorter than its fields", oneRecord(10, 0, 0, 0, 0, 1, 0), kerr.InvalidRecord},
	{"key past the end", oneRecord(12, 0, 0, 0, 100, 1, 0), kerr.InvalidRecord},
	{"value length below null", oneRecord(12, 0, 0, 0, 0, 3, 0), kerr.InvalidRecord},
	{"varint of six bytes", oneRecord(22, 0, 0, 0x80, 0x80, 0x80, 0x80, 0x80, 0, 0, 1, 0), kerr.InvalidRecord},
	{"negative header count", oneRecord(12, 0, 0, 0, 0, 1, 1), kerr.InvalidRecord},
	{"missing header", oneRecord(16, 0, 0, 0, 0, 1, 4, 0, 1), kerr.InvalidRecord},
	{"null header name", oneRecord(16, 0, 0, 0, 0, 1, 2, 1, 1), kerr.InvalidRecord},
}

func TestCheckGivesEachBatchItsCode(t *testing.T) {
	for _, verdict := range verdicts {
		t.Run(verdict.name, func(t *testing.T) {
			forEachCodec(t, everyCodec, func(t *testing.T, codec Codec) {
				var reader Reader
				var kept []Record
				_, err := reader.Check(verdict.batch(codec), strict, &kept)
				wantCode(t, err, verdict.want)
				if err != nil && len(kept)+len(reader.space) > 0 {
					t.Fatalf("a refused batch left %d records and %d bytes behind", len(kept), len(reader.space))
				}
			})
		})
	}
}

func TestRulesAreInclusive(t *testing.T) {
	b := threeRecords().encode(Zstd)
	exact := Rules{MaxBytes: len(b), AllowZstd: true, MinTimestamp: someTime - 10, MaxTimestamp: someTime + 20}
	for _, test := range []struct {
		tighten func(*Rules)
		want    *kerr.Error
	}{
		{func(*Rules) {}, nil},
		{func(r *Rules) { r.MaxBytes-- }, kerr.MessageTooLarge},
		{func(r *Rules) { r.AllowZstd = false }, kerr.UnsupportedCompressionType},
		{func(r *Rules) { r.MinTimestamp++ }, kerr.InvalidTimestamp},
		{func(r *Rules) { r.MaxTimestamp-- }, kerr.InvalidTimestamp},
		{func(r *Rules) { r.MinTimestamp, r.MaxTimestamp, r.LogAppendTime = 0, 0, true }, nil},
	} {
		rules := exact
		test.tighten(&rules)
		_, err := new(Reader).Check(b, rules, nil)
		wantCode(t, err, test.want)
	}
}

func TestCheckMendsTheMaxTimestamp(t *testing.T) {
	for _, claimed := range []int64{-1, someTime, someTime + 1000} {
		d := threeRecords()
		d.MaxTimestamp = claimed
		b := d.encode(Snappy)
		_, err := new(Reader).Check(b, lenient, nil)
		if err != nil || !bytes.Equal(b, threeRecords().encode(Snappy)) {
			t.Errorf("claimed %d: got max timestamp %d, intact %v, error %v", claimed, b.MaxTimestamp(), b.Intact(), err)
		}
	}
}

func TestOnlyTheTopicChoosesLogAppendTime(t *testing.T) {
	b := threeRecords().encode(None)
	b.SetLogAppendTime(someTime + 5000)
	_, err := new(Reader).Check(b, Rules{MaxBytes: len(b), LogAppendTime: true}, nil)
	wantCode(t, err, kerr.InvalidTimestamp)
	_, err = new(Reader).Check(b, lenient, nil)
	if err != nil || !bytes.Equal(b, threeRecords().encode(None)) {
		t.Errorf("got log append time %v, max timestamp %d, error %v", b.LogAppendTime(), b.MaxTimestamp(), err)
	}
}

func TestSummaryTellsEmptyKeysFromNull(t *testing.T) {
	for _, key := range [][]byte{nil, {}, {1}} {
		summary, err := new(Reader).Check(newDraft(kmsg.Record{}, kmsg.Record{Key: key}).encode(None), lenient, nil)
		if err != nil || summary.Keyed != (key != nil) {
			t.Errorf("key %#v: got %+v, %v", key, summary, err)
		}
	}
}

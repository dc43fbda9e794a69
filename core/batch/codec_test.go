package batch

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var compressing = everyCodec[1:]

// severalBlocks spans a few blocks of every codec, of which some compress and some do not.
func severalBlocks() *draft {
	noise := make([]byte, 140_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return newDraft(kmsg.Record{Value: noise}, kmsg.Record{Key: []byte("k"), Value: bytes.Repeat([]byte("weir "), 40_000)})
}

func lz4Framed(t *testing.T, data []byte, options ...lz4.Option) []byte {
	var frame bytes.Buffer
	writer := lz4.NewWriter(&frame)
	wantCode(t, writer.Apply(options...), nil)
	_, err := writer.Write(data)
	wantCode(t, err, nil)
	wantCode(t, writer.Close(), nil)
	return frame.Bytes()
}

func zstdStreamed(t *testing.T, data []byte) []byte {
	var frame bytes.Buffer
	writer, err := zstd.NewWriter(&frame, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	wantCode(t, err, nil)
	_, err = writer.Write(data)
	wantCode(t, err, nil)
	wantCode(t, writer.Close(), nil)
	return frame.Bytes()
}

func TestEveryFramingIsRead(t *testing.T) {
	d := severalBlocks()
	plain := d.plain()
	batches := map[string]Batch{
		"xerial":           d.around(Snappy, xerial.Encode(nil, plain)),
		"lz4 as from Java": d.around(LZ4, lz4Framed(t, plain, lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))),
		"lz4 with every field": d.around(LZ4, lz4Framed(t, plain,
			lz4.BlockSizeOption(lz4.Block64Kb), lz4.BlockChecksumOption(true), lz4.SizeOption(uint64(len(plain))))),
		"zstd with no size": d.around(Zstd, zstdStreamed(t, plain)),
		"two zstd frames":   d.around(Zstd, slices.Concat(clientCompress(Zstd, plain[:9]), clientCompress(Zstd, plain[9:]))),
		"two gzip members":  d.around(Gzip, slices.Concat(clientCompress(Gzip, plain[:9]), clientCompress(Gzip, plain[9:]))),
	}
	for _, codec := range compressing {
		batches[codec.String()] = d.encode(codec)
		batches["our "+codec.String()] = d.around(codec, codecs[codec].compress(nil, plain, 0))
	}
	for name, b := range batches {
		t.Run(name, func(t *testing.T) {
			records, err := new(Reader).Records(b, nil)
			wantCode(t, err, nil)
			wantRecords(t, records, d)
			if theirs, _ := clientRead(t, b); !bytes.Equal(theirs[0].Value, records[0].Value) {
				t.Error("franz-go reads another value")
			}
			_, err = new(Reader).Records(d.around(b.Codec(), b[HeaderSize:len(b)-5]), nil)
			wantCode(t, err, kerr.InvalidRecord)
		})
	}
}

func TestLZ4FramesThatSomeClientCannotReadAreRefused(t *testing.T) {
	d := threeRecords()
	for name, spoil := range map[string]func(frame []byte){
		"header checksum":  func(frame []byte) { frame[6]++ },
		"block checksum":   func(frame []byte) { frame[len(frame)-9]++ },
		"content checksum": func(frame []byte) { frame[len(frame)-1]++ },
		"dependent blocks": func(frame []byte) {
			frame[4] &^= lz4Independent
			frame[6] = byte(xxHash32(frame[4:6]) >> 8)
		},
	} {
		t.Run(name, func(t *testing.T) {
			frame := lz4Framed(t, d.plain(), lz4.BlockSizeOption(lz4.Block64Kb), lz4.BlockChecksumOption(true))
			spoil(frame)
			_, err := new(Reader).Check(d.around(LZ4, frame), lenient, nil)
			wantCode(t, err, kerr.InvalidRecord)
		})
	}
}

func TestSpaceIsNotTakenOnAClaimAlone(t *testing.T) {
	zstdFrame := binary.LittleEndian.AppendUint32([]byte("\x28\xb5\x2f\xfd\xa0"), MaxDecompressedBytes-1)
	for codec, payload := range map[Codec][]byte{Snappy: binary.AppendUvarint(nil, MaxDecompressedBytes-1), Zstd: append(zstdFrame, 1, 0, 0)} {
		var reader Reader
		_, err := reader.Check(threeRecords().around(codec, payload), lenient, nil)
		wantCode(t, err, kerr.InvalidRecord)
		if cap(reader.space) > 1<<20 {
			t.Errorf("%v: %d bytes of input took %d of space", codec, len(payload), cap(reader.space))
		}
	}
}

func TestDecompressedSizeIsLimited(t *testing.T) {
	full := make([]byte, MaxDecompressedBytes) // stands for the batches kept so far; its pages stay untouched
	d := severalBlocks()
	size := len(d.plain())
	batches := map[string]Batch{"zstd with no size": d.around(Zstd, zstdStreamed(t, d.plain()))}
	for _, codec := range compressing {
		batches[codec.String()] = d.encode(codec)
	}
	for name, b := range batches {
		t.Run(name, func(t *testing.T) {
			reader := Reader{space: full[:len(full)-size]}
			_, err := reader.Check(b, lenient, nil)
			wantCode(t, err, nil)
			reader.space = full[:len(full)-size+1]
			_, err = reader.Check(b, lenient, nil)
			wantCode(t, err, kerr.MessageTooLarge)
			if reader.Reset(); reader.space != nil {
				t.Errorf("Reset kept %d bytes", cap(reader.space))
			}
		})
	}
}

func TestKeptRecordsOutliveLaterBatches(t *testing.T) {
	var reader Reader
	var kept []Record
	for _, codec := range everyCodec {
		_, err := reader.Check(threeRecords().encode(codec), lenient, &kept)
		wantCode(t, err, nil)
		held := len(reader.space)
		_, err = reader.Check(severalBlocks().encode(codec), lenient, nil)
		if err != nil || len(reader.space) != held {
			t.Fatalf("%v: a batch that is not kept took %d bytes, error %v", codec, len(reader.space)-held, err)
		}
	}
	for i := range everyCodec {
		wantRecords(t, kept[3*i:3*i+3], threeRecords())
	}
}

func TestCheckingAndBuildingAllocateNothing(t *testing.T) {
	forEachCodec(t, everyCodec, func(t *testing.T, codec Codec) {
		var reader Reader
		var builder Builder
		var kept []Record
		var built []byte
		b := threeRecords().encode(codec)
		route := func() {
			reader.Reset()
			kept = kept[:0]
			_, err := reader.Check(b, lenient, &kept)
			must(err)
			builder.Start(built[:0], b.Traits())
			for _, record := range kept {
				builder.Add(record.Timestamp, record.Body)
			}
			built = builder.Finish()
		}
		// The best run counts, because under the race detector a sync.Pool drops items at random.
		fewest := testing.AllocsPerRun(1, route)
		for run := 0; fewest > 0 && run < 50; run++ {
			fewest = min(fewest, testing.AllocsPerRun(1, route))
		}
		if fewest > 0 {
			t.Errorf("%v allocations a batch", fewest)
		}
	})
}

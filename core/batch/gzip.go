package batch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

type gzipEncoder struct {
	writer *gzip.Writer
	output []byte
}

func (e *gzipEncoder) Write(data []byte) (int, error) {
	e.output = append(e.output, data...)
	return len(data), nil
}

type gzipDecoder struct {
	reader gzip.Reader
	input  bytes.Reader
	probe  [1]byte
}

var (
	gzipEncoders [gzip.BestCompression + 1]sync.Pool // by level, with the default at 0
	gzipDecoders = sync.Pool{New: func() any { return new(gzipDecoder) }}
)

func compressGzip(dst, src []byte, level int32) []byte {
	level = cmp.Or(level, gzip.BestSpeed)
	pool := &gzipEncoders[max(level, 0)]
	encoder, pooled := pool.Get().(*gzipEncoder)
	if !pooled {
		writer, err := gzip.NewWriterLevel(nil, int(level))
		must(err)
		encoder = &gzipEncoder{writer: writer}
	}
	defer pool.Put(encoder)
	encoder.output = dst
	encoder.writer.Reset(encoder)
	_, err := encoder.writer.Write(src)
	must(errors.Join(err, encoder.writer.Close()))
	dst, encoder.output = encoder.output, nil
	return dst
}

func decompressGzip(dst, src []byte, limit int) ([]byte, error) {
	decoder := gzipDecoders.Get().(*gzipDecoder)
	defer gzipDecoders.Put(decoder)
	decoder.input.Reset(src)
	defer decoder.input.Reset(nil)
	err := decoder.reader.Reset(&decoder.input)
	if err != nil {
		return dst, err
	}
	for err == nil {
		dst, err = decoder.appendSome(dst, limit)
	}
	if errors.Is(err, io.EOF) {
		return dst, nil
	}
	return dst, err
}

// appendSome enlarges a full dst only once it has seen another byte, since the records may end exactly there.
func (d *gzipDecoder) appendSome(dst []byte, limit int) ([]byte, error) {
	if len(dst) < cap(dst) {
		size, err := d.reader.Read(room(dst))
		return dst[:len(dst)+size], err
	}
	if _, err := io.ReadFull(&d.reader, d.probe[:]); err != nil {
		return dst, err
	}
	dst, err := enlarge(dst, limit)
	if err != nil {
		return dst, err
	}
	return append(dst, d.probe[0]), nil
}

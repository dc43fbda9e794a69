package batch

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// MaxDecompressedBytes limits the decompressed size of one batch, and of all that a Reader holds between Resets.
const MaxDecompressedBytes = 256 << 20

// modestBytes takes its place for a Modest Reader.
const modestBytes = 16 << 20

// maxIdleBytes is the most working space that a Reader or a Builder keeps for its next use.
const maxIdleBytes = 8 << 20

// ErrOutgrown says that a Modest Reader has no room for a batch.
var ErrOutgrown = errors.New("the batch needs a reader that is not modest")

// Reader opens batches, and owns the space that they are decompressed into.
// Its zero value is ready. It is not for concurrent use.
type Reader struct {
	// Modest lowers the limit on decompressed bytes, and makes ErrOutgrown the error for passing it.
	Modest bool

	space []byte // the records in use come first; its capacity is free
}

// Reset ends the life of every Record that the Reader has returned, so that their space can be used again.
func (r *Reader) Reset() { r.space = recycle(r.space) }

// Limit returns the most that the Reader decompresses between Resets.
func (r *Reader) Limit() int {
	if r.Modest {
		return modestBytes
	}
	return MaxDecompressedBytes
}

// TooLarge returns the error for passing Limit.
func (r *Reader) TooLarge() error {
	if r.Modest {
		return ErrOutgrown
	}
	return fault.New(kerr.MessageTooLarge, "the records decompress to more than the limit of %d MiB; send fewer at a time", MaxDecompressedBytes>>20)
}

// Records appends the records of a stored batch to into. They are valid until Reset, and while b is unchanged.
// The batch may have gaps in its offsets, or no records. Its checksum is left to Batch.Intact.
func (r *Reader) Records(b Batch, into []Record) ([]Record, error) {
	if err := checkWhole(b); err != nil || b.Count() == 0 {
		return into, err
	}
	before := r.mark(&into)
	if _, err := r.read(b[:b.Size()], &into); err != nil {
		r.rewind(before, &into)
		return into, err
	}
	return into, nil
}

func checkWhole(b Batch) error {
	if len(b) < HeaderSize || b.Size() < HeaderSize || b.Size() > len(b) || b.Count() < 0 {
		return fault.New(kerr.CorruptMessage, "these %d bytes do not hold a whole batch", len(b))
	}
	return nil
}

// read decompresses and walks the records of b.
func (r *Reader) read(b Batch, keep *[]Record) (survey, error) {
	data, err := r.unpack(b)
	if err != nil {
		return survey{}, err
	}
	return walk(b, data, keep)
}

// unpack returns the uncompressed records of b.
func (r *Reader) unpack(b Batch) (data []byte, err error) {
	codec := b.Codec()
	if codec == None {
		return b[HeaderSize:], nil
	}
	if codec > Zstd {
		return nil, fault.New(kerr.InvalidRecord, "the batch is compressed with %v", codec)
	}
	start := len(r.space)
	r.space, err = codecs[codec].decompress(r.space, b[HeaderSize:], r.Limit())
	if errors.Is(err, errTooLarge) {
		return nil, r.TooLarge()
	}
	if err != nil {
		return nil, fault.New(kerr.InvalidRecord, "the batch's records are not valid %v: %w", codec, err)
	}
	return r.space[start:], nil
}

// mark is how much a Reader and its caller held at some moment.
type mark struct{ bytes, records int }

func (r *Reader) mark(keep *[]Record) mark {
	if keep == nil {
		return mark{bytes: len(r.space)}
	}
	return mark{bytes: len(r.space), records: len(*keep)}
}

func (r *Reader) rewind(to mark, keep *[]Record) {
	r.space = r.space[:to.bytes]
	if keep != nil {
		*keep = (*keep)[:to.records]
	}
}

func recycle(space []byte) []byte {
	if cap(space) > maxIdleBytes {
		return nil
	}
	return space[:0]
}

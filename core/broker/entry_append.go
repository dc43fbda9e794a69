package broker

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/batch"
	"weir/core/catalog"
	"weir/core/commit"
	"weir/core/journal"
	"weir/core/log"
	"weir/core/producer"
)

// appendEntry adds batches to one topic, all or nothing. Numbers are varints.
//
//	kind      1 byte
//	topic     16 bytes
//	synced    1 byte: 1 if the commit waits for a sync of the whole topic
//	time
//	receipts  count, then each: producer id, epoch, lane, sequence, record count, offset
//	holds     length, then what the topic's aligner is to apply
//	pieces    count, then each: partition, flags (1 byte), length, and the batch, or only its header if it is direct
type appendEntry struct {
	topic    catalog.TopicID
	synced   bool
	millis   int64
	receipts []producer.Receipt
	holds    []byte
	pieces   []piece
	// pointsOutside is set if any piece is direct.
	pointsOutside bool
	// loan, if set, holds the pieces that are lendable. Neither is stored.
	loan *log.Loan
}

// piece is a batch that has its offsets.
type piece struct {
	partition int32
	batch     batch.Batch
	// direct pieces go straight to their segment. The others ride in the entry.
	direct, roll, keyed, moved bool
	lendable                   bool
}

const (
	flagDirect = 1 << iota
	flagRoll
	flagKeyed
	flagMoved
)

// uncopiedBytes is the size from which a riding batch is written from where it lies, and its own checksum spares
// the journal from reading it.
const uncopiedBytes = 2 << 10

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

// encode appends the entry to chunks, with space for what it has to copy. It returns both.
func (e *appendEntry) encode(chunks []journal.Chunk, space []byte) ([]journal.Chunk, []byte) {
	space = append(space[:0], make([]byte, journal.EntryHeaderSize)...)
	space = kbin.AppendBool(append(append(space, kindAppend), e.topic[:]...), e.synced)
	space = kbin.AppendVarint(kbin.AppendVarlong(space, e.millis), int32(len(e.receipts)))
	for _, r := range e.receipts {
		space = kbin.AppendVarint(kbin.AppendVarint(kbin.AppendVarlong(space, r.ID), int32(r.Epoch)), r.Lane)
		space = kbin.AppendVarlong(kbin.AppendVarint(kbin.AppendVarint(space, r.Sequence), r.Count), r.Offset)
	}
	space = kbin.AppendVarint(kbin.AppendVarintBytes(space, e.holds), int32(len(e.pieces)))
	// Should space move as it grows, the chunks cut from it so far still hold what they should.
	from, outside := 0, 0
	for _, p := range e.pieces {
		flags := flag(p.direct, flagDirect) | flag(p.roll, flagRoll) | flag(p.keyed, flagKeyed) | flag(p.moved, flagMoved)
		space = append(kbin.AppendVarint(space, p.partition), flags)
		switch {
		case p.direct:
			space = kbin.AppendVarintBytes(space, p.batch[:batch.HeaderSize])
		case len(p.batch) < uncopiedBytes:
			space = kbin.AppendVarintBytes(space, p.batch)
		default:
			front, summed := p.batch.CutAtChecksum()
			space = append(kbin.AppendVarint(space, int32(len(p.batch))), front...)
			chunks = append(chunks, journal.Chunk{Bytes: space[from:]}, journal.Chunk{Bytes: summed, Summed: true, Sum: p.batch.CRC()})
			from, outside = len(space), outside+len(summed)
		}
	}
	if from < len(space) {
		chunks = append(chunks, journal.Chunk{Bytes: space[from:]})
	}
	journal.PutEntryHeader(chunks[0].Bytes, ownerTopics, len(space)+outside-journal.EntryHeaderSize)
	return chunks, space
}

func (e *appendEntry) decode(entry []byte) error {
	r := kbin.Reader{Src: entry[1:]}
	*e = appendEntry{topic: r.Uuid(), synced: r.Bool(), millis: r.Varlong(), receipts: e.receipts[:0], pieces: e.pieces[:0]}
	for range r.VarintArrayLen() {
		e.receipts = append(e.receipts, producer.Receipt{
			ID: r.Varlong(), Epoch: int16(r.Varint()), Lane: r.Varint(), Sequence: r.Varint(), Count: r.Varint(), Offset: r.Varlong(),
		})
	}
	e.holds = r.VarintBytes()
	for range r.VarintArrayLen() {
		partition, flags, bytes := r.Varint(), r.Int8(), r.VarintBytes()
		if len(bytes) < batch.HeaderSize {
			return kbin.ErrNotEnoughData
		}
		e.pieces = append(e.pieces, piece{
			partition: partition, batch: bytes,
			direct: flags&flagDirect != 0, roll: flags&flagRoll != 0, keyed: flags&flagKeyed != 0, moved: flags&flagMoved != 0,
		})
		e.pointsOutside = e.pointsOutside || flags&flagDirect != 0
	}
	return r.Complete()
}

// syncedTopic returns the topic of an entry, if that is an append whose commit waited for a sync.
func syncedTopic(entry []byte) (id catalog.TopicID, synced bool) {
	r := kbin.Reader{Src: entry}
	kind := r.Int8()
	return r.Uuid(), r.Bool() && kind == kindAppend
}

// applyAppend needs mu. Direct pieces come from a source. The ticket gets the marks and the logs to flush.
func (t *topic) applyAppend(e *appendEntry, direct log.Source, ticket *commit.Ticket) {
	partitions := t.view.Load().partitions
	for _, r := range e.receipts {
		t.sequences.Apply(r, e.millis)
	}
	for i := range e.pieces {
		piece := &e.pieces[i]
		p := partitions[piece.partition]
		t.keepPartition(piece.partition)
		var mark log.Mark
		switch {
		case piece.direct:
			mark, ticket.Borrowers = p.log.Append(piece.batch, direct, piece.roll, e.millis), append(ticket.Borrowers, p.log)
		case piece.lendable && e.loan != nil:
			mark = p.log.AppendLent(piece.batch, e.loan, piece.roll, e.millis)
		default:
			mark = p.log.Append(piece.batch, log.Journaled, piece.roll, e.millis)
		}
		ticket.Marks = append(ticket.Marks, mark)
		if piece.batch.Transactional() {
			t.noteTransactional(p, piece.batch)
		}
		if piece.keyed {
			p.keyedEnd = piece.batch.LastOffset() + 1
		}
		if piece.moved {
			t.noteMoved(piece.partition, piece.batch.BaseOffset())
		}
	}
}

func (t *topic) noteMoved(partition int32, offset int64) {
	t.keepHead()
	t.history.NoteMoved(partition, offset)
	if !t.handoffs.any.Load() && t.history.HasHandoffs() {
		t.handoffs.changed()
		t.handoffs.any.Store(true)
	}
}

func (ts *topicSet) replayAppend(entry []byte) error {
	e := &ts.replayed
	if err := e.decode(entry); err != nil {
		return err
	}
	t := ts.byID[e.topic]
	if t == nil {
		return fmt.Errorf("an append names topic %s, which does not exist", e.topic)
	}
	for _, piece := range e.pieces {
		if _, err := t.view.Load().partition(piece.partition); err != nil {
			return err
		}
	}
	survived, err := ts.losses.survived(t, e)
	if err != nil {
		return err
	}
	if !survived {
		e.blank()
	}
	// Live, the aligner takes each step as it writes it, since the next depends on it.
	if err := t.aligner.Apply(e.holds); err != nil {
		return err
	}
	var ticket commit.Ticket
	t.applyAppend(e, log.Stored, &ticket)
	for _, mark := range ticket.Marks {
		mark.Commit()
	}
	// Riding pieces that lie before a direct one are written now, so that what is pending stays at the log's end.
	return ts.store.Flush(ticket.Borrowers, 0)
}

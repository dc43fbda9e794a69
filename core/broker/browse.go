package broker

import (
	"bytes"
	"context"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/access"
	"weir/core/batch"
	"weir/core/log"
)

// The bounds of one page.
const (
	pageRecords = 50
	// pageScanBytes is how much is read for it, give or take a batch.
	pageScanBytes = 64 << 20
	// shownBytes is how much it has of a key, a value, or a header's name or value.
	shownBytes   = 4 << 10
	shownHeaders = 16
)

// Search asks for the records that meet all of its conditions, by partition and then by offset.
type Search struct {
	// Partition is nil for all of them.
	Partition *int32 `json:"partition,omitempty"`
	// Offset is where to start in each partition. Below zero, it counts back from the end.
	Offset int64 `json:"offset,omitempty"`
	// SinceMillis starts each partition at its first record of that time or later.
	SinceMillis *int64 `json:"since_ms,omitempty"`
	// Key is nil for any key.
	Key []byte `json:"key"`
	// Resume is the Next of the page before.
	Resume Place `json:"resume"`
}

// Place is where a record is.
type Place struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// RecordPage is a part of a search's result. It may be empty and yet have a Next.
type RecordPage struct {
	Records []ShownRecord `json:"records"`
	// Next is nil at the end.
	Next *Place `json:"next,omitempty"`
}

// ShownRecord is a record, cut to a size that is fit to look at.
type ShownRecord struct {
	Place
	Millis int64 `json:"timestamp_ms"`
	// Key and Value are nil if they are null.
	Key     *Excerpt      `json:"key"`
	Value   *Excerpt      `json:"value"`
	Headers []ShownHeader `json:"headers,omitempty"`
	// HeaderCount includes those that are left out.
	HeaderCount int32 `json:"header_count"`
	// Transaction is "aborted", or "unsettled" while readers of committed records cannot get this far.
	Transaction string `json:"transaction,omitempty"`
}

// ShownHeader is one header of a record.
type ShownHeader struct {
	Name  *Excerpt `json:"name"`
	Value *Excerpt `json:"value"`
}

// Excerpt is the start of a field, and the length of all of it.
type Excerpt struct {
	Start  []byte `json:"start"`
	Length int    `json:"length"`
}

// Browse returns one page of a search. It belongs to no group, so no handoff stops it.
func (b *Broker) Browse(ctx context.Context, s *Session, name string, search Search) (*RecordPage, error) {
	t, err := b.topicFor(s, access.ReadTopic, name)
	if err != nil {
		return nil, err
	}
	view := t.view.Load()
	first, last := search.Resume.Partition, view.Partitions-1
	if search.Partition != nil {
		first, last = *search.Partition, *search.Partition
	}
	if _, err := view.partition(first); err != nil {
		return nil, err
	}
	pager := pager{search: search, page: RecordPage{Records: []ShownRecord{}}}
	for _, p := range view.partitions[first : last+1] {
		if err := pager.read(ctx, p); err != nil {
			return nil, err
		}
		if pager.page.Next != nil {
			break
		}
	}
	return &pager.page, nil
}

// pager fills one page.
type pager struct {
	search  Search
	page    RecordPage
	scanned int

	scanner log.Scanner
}

// start returns the first offset of a partition that the search has yet to look at.
func (g *pager) start(l *log.Log, end int64) (int64, error) {
	if resume := g.search.Resume; resume.Partition == l.Partition() && resume.Offset > 0 {
		return resume.Offset, nil
	}
	from := g.search.Offset
	if from < 0 {
		from += end
	}
	if g.search.SinceMillis == nil {
		return from, nil
	}
	found, ok, err := l.FirstSince(*g.search.SinceMillis, end)
	if !ok {
		return end, err
	}
	return max(from, found.Offset), err
}

func (g *pager) read(ctx context.Context, p *partition) error {
	offsets, number := p.log.Offsets(), p.log.Partition()
	from, err := g.start(p.log, offsets.Committed)
	if err != nil {
		return err
	}
	stable := p.lastStable(offsets)
	return g.scanner.Scan(p.log, from, offsets.Committed, func(stored batch.Batch) (more bool, err error) {
		if g.scanned >= pageScanBytes {
			g.page.Next = &Place{number, max(from, stored.BaseOffset())}
			return false, nil
		}
		if g.scanned += len(stored); stored.Control() {
			return true, nil
		}
		transaction := ""
		if p.aborted(stored) {
			transaction = "aborted"
		} else if stored.Transactional() && stored.BaseOffset() >= stable {
			transaction = "unsettled"
		}
		err = batch.Visit(stored, func(run []batch.Record) error {
			if g.page.Next == nil {
				g.take(run, Place{number, from}, stored.Codec() != batch.None, transaction)
			}
			return ctx.Err()
		})
		return g.page.Next == nil, err
	})
}

// take adds those records of the batch at hand that match.
func (g *pager) take(records []batch.Record, from Place, decompressed bool, transaction string) {
	for _, record := range records {
		if decompressed {
			g.scanned += len(record.Body)
		}
		wanted := g.search.Key == nil || record.Key != nil && bytes.Equal(record.Key, g.search.Key)
		if !wanted || record.Offset < from.Offset {
			continue
		}
		place := Place{from.Partition, record.Offset}
		if len(g.page.Records) == pageRecords {
			g.page.Next = &place
			return
		}
		shown := ShownRecord{Place: place, Millis: record.Timestamp, Key: excerpt(record.Key), Value: excerpt(record.Value), Transaction: transaction}
		headers := kbin.Reader{Src: record.Headers}
		shown.HeaderCount = headers.Varint()
		for range min(shown.HeaderCount, shownHeaders) {
			shown.Headers = append(shown.Headers, ShownHeader{excerpt(headers.VarintBytes()), excerpt(headers.VarintBytes())})
		}
		g.page.Records = append(g.page.Records, shown)
	}
}

func excerpt(field []byte) *Excerpt {
	if field == nil {
		return nil
	}
	return &Excerpt{Start: bytes.Clone(field[:min(len(field), shownBytes)]), Length: len(field)}
}

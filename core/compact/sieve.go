package compact

import "weir/core/batch"

// sieve decides what a pass keeps. It must be shown the log's batches in order.
type sieve struct {
	aborted func(batch.Batch) bool
	keys    *keyMap
	// Nothing is touched from end on. Tombstones and spent markers go below expired, and need a grace from graced on.
	end, expired, graced int64
	needsGrace           bool
	// open has the producers of which records were kept since their last marker.
	open map[int64]bool

	reader  batch.Reader
	thinner batch.Thinner
	records []batch.Record
	thinned []byte
}

// read returns a batch's records, which are valid until the next call.
func (s *sieve) read(b batch.Batch) (records []batch.Record, err error) {
	s.reader.Reset()
	s.records, err = s.reader.Records(b, s.records[:0])
	return s.records, err
}

// learn adds a batch's keys from an offset on to the map. If that fills, it ends the pass there and reports false.
func (s *sieve) learn(b batch.Batch, from int64) (more bool, err error) {
	if b.Control() || s.aborted(b) {
		return true, nil
	}
	records, err := s.read(b)
	for i := range records {
		if r := &records[i]; r.Offset >= from && r.Key != nil && !s.keys.put(r.Key, r.Offset) {
			s.end = r.Offset
			return false, nil
		}
	}
	return true, err
}

// sift returns the records that stay of a batch. It says whole, and may return none, if the batch stays as it is.
func (s *sieve) sift(b batch.Batch) (kept []batch.Record, whole bool, err error) {
	switch {
	case b.Count() == 0:
		return nil, false, nil
	case b.BaseOffset() >= s.end:
		return nil, true, nil
	case b.Control():
		// A marker is spent once nothing of its transaction is left.
		needed := s.open[b.ProducerID()]
		delete(s.open, b.ProducerID())
		return nil, needed || s.inGrace(b.BaseOffset()), nil
	case s.aborted(b):
		return nil, false, nil
	}
	records, err := s.read(b)
	kept = records[:0]
	for i := range records {
		if s.keeps(&records[i]) {
			kept = append(kept, records[i])
		}
	}
	if len(kept) > 0 && b.Transactional() {
		s.open[b.ProducerID()] = true
	}
	return kept, len(kept) == len(records), err
}

func (s *sieve) keeps(r *batch.Record) bool {
	switch {
	case r.Offset >= s.end:
		return true
	case r.Key == nil || s.keys.latest(r.Key) > r.Offset:
		return false // one without a key is from before the topic was compacted, and Kafka removes it too
	}
	return r.Value != nil || s.inGrace(r.Offset)
}

func (s *sieve) inGrace(offset int64) bool {
	s.needsGrace = s.needsGrace || offset >= s.graced
	return offset >= s.expired
}

// remains returns what stays of a batch, or nil. It is valid until the next call.
func (s *sieve) remains(b batch.Batch) (batch.Batch, error) {
	switch kept, whole, err := s.sift(b); {
	case err != nil || whole:
		return b, err
	case len(kept) > 0:
		s.thinned = s.thinner.Append(s.thinned[:0], b, kept)
		return s.thinned, nil
	}
	return nil, nil
}

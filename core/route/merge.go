package route

import "slices"

// merge appends pieces for the records listed in merged, keeping their order within each partition.
func (w *Work) merge(maxBytes int) {
	if len(w.merged) == 0 {
		return
	}
	w.sortByPartition()
	first := len(w.Pieces)
	w.built, w.builtEnds = w.built[:0], w.builtEnds[:0]
	for rest := w.sorted; len(rest) > 0; {
		rest = rest[w.buildPiece(rest, maxBytes):]
	}
	// Only now, since built may have moved as it grew.
	start := 0
	for i, end := range w.builtEnds {
		w.Pieces[first+i].Batch, start = w.built[start:end:end], end
	}
}

func (w *Work) sortByPartition() {
	w.touched = w.touched[:0]
	for _, record := range w.merged {
		partition := w.destinations[record].Partition
		if missing := int(partition) + 1 - len(w.ends); missing > 0 {
			w.ends = append(w.ends, make([]int32, missing)...)
		}
		if w.ends[partition] == 0 {
			w.touched = append(w.touched, partition)
		}
		w.ends[partition]++
	}
	slices.Sort(w.touched)
	start := int32(0)
	for _, partition := range w.touched {
		w.ends[partition], start = start, start+w.ends[partition]
	}
	w.sorted = resized(w.sorted, len(w.merged))
	for _, record := range w.merged {
		end := &w.ends[w.destinations[record].Partition]
		w.sorted[*end] = record
		*end++
	}
	for _, partition := range w.touched {
		w.ends[partition] = 0
	}
}

const prefetchRecords = 32

// prefetch touches records that lie all over a request, so that the processor waits for them all at once.
func (w *Work) prefetch(records []int32) {
	var sum byte
	for _, i := range records {
		body := w.records[i].Body
		sum += body[0] + body[len(body)/2] + body[len(body)-1]
	}
	w.prefetched = sum
}

// buildPiece makes one batch of as many of the records as can share it, and returns how many that was.
func (w *Work) buildPiece(records []int32, maxBytes int) int {
	piece := Piece{Partition: w.destinations[records[0]].Partition, Lane: -1}
	lane := w.laneOf[records[0]]
	traits := w.Lanes[lane].traits
	w.builder.Start(w.built, traits)
	const framing = 20 // at most: a record's length, attributes and two deltas
	for n, i := range records {
		if n%prefetchRecords == 0 {
			w.prefetch(records[n:min(n+prefetchRecords, len(records))])
		}
		record, to := &w.records[i], w.destinations[i]
		if to.Partition != piece.Partition || (w.builder.Count() > 0 && w.builder.Len()+len(record.Body)+framing > maxBytes) {
			break
		}
		if w.laneOf[i] != lane {
			if lane = w.laneOf[i]; w.Lanes[lane].traits != traits {
				break
			}
		}
		w.builder.Add(record.Timestamp, record.Body)
		piece.Keyed, piece.Moved = piece.Keyed || record.Key != nil, piece.Moved || to.Moved
	}
	count := w.builder.Count()
	w.built = w.builder.Finish()
	w.Pieces, w.builtEnds = append(w.Pieces, piece), append(w.builtEnds, len(w.built))
	return count
}

package route

import (
	"errors"

	"weir/core/batch"
	"weir/core/log"
)

// The most of a log's end that RecentKeys reads.
const (
	recentRecords = 10_000
	recentBytes   = 32 << 20
)

var errReadEnough = errors.New("read enough")

// RecentKeys returns the share of a log's latest records that the commonest order key has, and whether the later half
// of them has keys, but only such as the earlier half has too.
func RecentKeys(r *Router, l *log.Log) (hottest float64, repeating bool, err error) {
	var scanner keyScanner
	var read, most, lastNew, bytes int
	counts, offsets := map[uint64]int{}, l.Offsets()
	from := max(offsets.Start, offsets.Committed-recentRecords)
	err = scanner.scan(r, l, from, offsets.Committed, func(b batch.Batch, run []batch.Record, keys [][]byte) error {
		for _, key := range keys {
			if read++; key == nil {
				continue
			}
			hash := r.Hasher.hash(key)
			if counts[hash]++; counts[hash] == 1 {
				lastNew = read
			}
			most = max(most, counts[hash])
		}
		if bytes += len(b) * len(run) / int(b.Count()); bytes > recentBytes {
			return errReadEnough
		}
		return nil
	})
	if errors.Is(err, errReadEnough) {
		err = nil
	}
	return float64(most) / float64(max(read, 1)), most > 0 && 2*lastNew <= read, err
}

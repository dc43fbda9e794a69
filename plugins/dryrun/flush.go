package dryrun

import (
	"cmp"
	"slices"
	"time"

	"weir/core/policy"
)

// Flushes is what a flush policy does with one run of writes, on a disk whose syncs take no time.
type Flushes struct {
	Load   string `json:"load"`
	Writes int64  `json:"writes"`
	Syncs  int64  `json:"syncs"`
	// Waited counts the writes that are acknowledged only after a sync.
	Waited int64 `json:"waited"`
	// MostBytes is the most that is acknowledged but not synced at once, and LongestMillis how long any of it stays so.
	MostBytes     int64 `json:"most_bytes_at_risk"`
	LongestMillis int64 `json:"longest_millis_at_risk"`
	// LeftBytes are unsynced at the end, with no sync promised.
	LeftBytes int64 `json:"left_bytes"`
}

type write struct {
	at             time.Duration
	bytes, records int64
}

type load struct {
	name   string
	writes []write
}

func steady(name string, count int, gap time.Duration, bytes, records int64) load {
	l := load{name: name}
	for i := range count {
		l.writes = append(l.writes, write{time.Duration(i) * gap, bytes, records})
	}
	return l
}

// loadsOf takes a sample's records of one millisecond for one write.
func loadsOf(sample Sample) []load {
	if sample.Generated {
		return []load{
			steady("100 B each second", 60, time.Second, 100, 1),
			steady("1 KiB each ms", 10_000, time.Millisecond, 1<<10, 10),
			steady("1 MiB each 10 ms", 1000, 10*time.Millisecond, 1<<20, 1000),
		}
	}
	records := slices.SortedFunc(slices.Values(sample.Records), func(a, b Record) int { return cmp.Compare(a.Time, b.Time) })
	var writes []write
	for i, record := range records {
		if i == 0 || record.Time != records[i-1].Time {
			writes = append(writes, write{at: time.Duration(record.Time-records[0].Time) * time.Millisecond})
		}
		writes[len(writes)-1].bytes += record.size()
		writes[len(writes)-1].records++
	}
	return []load{{sample.Source, writes}}
}

func tryFlush(module policy.Module, sample Sample, params policy.Params, watch *stopwatch) (all []Flushes, err error) {
	flush, err := module.Flush(params)
	if err != nil {
		return nil, err
	}
	defer flush.Close()
	for _, l := range loadsOf(sample) {
		d := disk{Flushes: Flushes{Load: l.name, Writes: int64(len(l.writes))}}
		err := watch.time(len(l.writes), func() error {
			for _, w := range l.writes {
				if err := d.write(flush, w); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		d.keepPromise(d.due)
		d.LeftBytes = d.unsynced.Bytes
		all = append(all, d.Flushes)
	}
	return all, nil
}

// disk follows one topic's unsynced writes.
type disk struct {
	Flushes
	unsynced          policy.Unsynced
	oldest, due       time.Duration
	promised, waiting bool
	// riskedBytes were acknowledged without a sync, the first of them at riskedSince.
	riskedBytes int64
	riskedSince time.Duration
}

func (d *disk) write(flush policy.Flush, w write) error {
	d.keepPromise(w.at)
	u := &d.unsynced
	if u.Records == 0 {
		d.oldest = w.at
	}
	*u = policy.Unsynced{
		Bytes: u.Bytes + w.bytes, Records: u.Records + w.records, Age: w.at - d.oldest, WriteBytes: w.bytes, WriteRecords: w.records, Acks: -1,
	}
	plan, err := flush.Decide(*u)
	if err != nil {
		return err
	}
	// A topic's writes are acknowledged in order, so one that waits holds up those after it.
	if d.waiting = d.waiting || plan.Wait; d.waiting {
		d.Waited++
	} else {
		if d.riskedBytes == 0 {
			d.riskedSince = w.at
		}
		d.riskedBytes += w.bytes
		d.MostBytes = max(d.MostBytes, d.riskedBytes)
		d.noteRisk(w.at)
	}
	if due := w.at + plan.Delay(); plan.SyncWithin != policy.Never && due >= w.at && (!d.promised || due < d.due) {
		d.due, d.promised = due, true
	}
	return nil
}

func (d *disk) noteRisk(now time.Duration) {
	if d.riskedBytes > 0 {
		d.LongestMillis = max(d.LongestMillis, (now - d.riskedSince).Milliseconds())
	}
}

func (d *disk) keepPromise(now time.Duration) {
	if d.promised && d.due <= now {
		d.noteRisk(d.due)
		d.Syncs++
		*d = disk{Flushes: d.Flushes}
	}
}

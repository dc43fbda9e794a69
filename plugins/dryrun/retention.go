package dryrun

import (
	"maps"
	"slices"
	"time"

	"weir/core/policy"
)

const (
	dayMillis = int64(24 * time.Hour / time.Millisecond)
	diskBytes = 100 << 30
	// sampleSegments is how many segments the records of one partition of a sample are cut into.
	sampleSegments = 16
)

// Retained is what a retention policy deletes in one case, after the broker's clamp. Records are counted by offsets.
type Retained struct {
	Case           string `json:"case"`
	Records        int64  `json:"records"`
	DeletedRecords int64  `json:"deleted_records"`
	// Unread counts the deleted records that some group has not committed past.
	Unread       int64 `json:"unread"`
	DeletedBytes int64 `json:"deleted_bytes"`
	KeptBytes    int64 `json:"kept_bytes"`
	// CapBytes is the largest cap of a partition, or 0. Full counts the partitions that refuse producers.
	CapBytes int64 `json:"cap_bytes"`
	Full     int   `json:"full"`
}

// retentionCase changes a partition before the policy sees it.
type retentionCase struct {
	name   string
	adjust func(p *policy.Partition)
}

var retentionCases = []retentionCase{
	{"no group reads it", func(p *policy.Partition) { p.Committed = nil }},
	{"two groups have read all", func(p *policy.Partition) { p.Committed = []int64{p.End, p.End} }},
	{"one of them is halfway", func(p *policy.Partition) { p.Committed = []int64{p.End, (p.Start + p.End) / 2} }},
	{"one of them has no commit", func(p *policy.Partition) { p.Committed = []int64{p.End, -1} }},
	{"no group, 1% of the disk free", func(p *policy.Partition) { p.Committed, p.FreeDiskBytes = nil, diskBytes/100 }},
	{"no group, 30 days later", func(p *policy.Partition) { p.Committed, p.Now = nil, p.Now+30*dayMillis }},
}

func tryRetention(module policy.Module, sample Sample, params policy.Params, watch *stopwatch) (all []Retained, err error) {
	retention, err := module.Retention(params)
	if err != nil {
		return nil, err
	}
	defer retention.Close()
	cases, partitions := retentionCases, partitionsOf(sample)
	if sample.Topic != nil {
		cases = append([]retentionCase{{"its groups as they are", func(*policy.Partition) {}}}, cases...)
	}
	for _, c := range cases {
		r := Retained{Case: c.name}
		for _, p := range partitions {
			c.adjust(&p)
			var plan policy.RetentionPlan
			if err := watch.time(1, func() (err error) { plan, err = retention.Retain(&p); return err }); err != nil {
				return nil, err
			}
			r.add(p.End-p.Start, p.EffectOf(plan))
		}
		all = append(all, r)
	}
	return all, nil
}

func (r *Retained) add(records int64, effect policy.Effect) {
	r.Records += records
	r.DeletedRecords += effect.To - effect.From
	r.Unread += effect.Unread
	r.DeletedBytes += effect.Bytes
	r.KeptBytes += effect.KeptBytes
	r.CapBytes = max(r.CapBytes, effect.CapBytes)
	if effect.Full {
		r.Full++
	}
}

// partitionsOf lays a sample out in segments. Generated input is ten days of a gibibyte each.
func partitionsOf(sample Sample) (all []policy.Partition) {
	base := policy.Partition{
		Now: time.Now().UnixMilli(), RetentionMillis: 7 * dayMillis, RetentionBytes: -1, FreeDiskBytes: diskBytes / 2, TotalDiskBytes: diskBytes,
	}
	if sample.Generated {
		for daysAgo := int64(10); daysAgo > 0; daysAgo-- {
			created := base.Now - daysAgo*dayMillis
			base.Segments = append(base.Segments, policy.Segment{
				Base: base.End, End: base.End + 1_000_000, Bytes: 1 << 30, Created: created, Newest: created + dayMillis - 1,
			})
			base.End += 1_000_000
		}
		return []policy.Partition{base}
	}
	byPartition := map[int32][]Record{}
	for _, record := range sample.Records {
		byPartition[record.Partition] = append(byPartition[record.Partition], record)
	}
	for _, number := range slices.Sorted(maps.Keys(byPartition)) {
		p := base
		p.Segments = segmentsOf(byPartition[number])
		p.Start, p.End = p.Segments[0].Base, p.Segments[len(p.Segments)-1].End
		if topic := sample.Topic; topic != nil {
			p.RetentionMillis, p.RetentionBytes = topic.RetentionMillis, topic.RetentionBytes
			for _, group := range topic.Committed {
				offset, committed := group[number]
				if !committed {
					offset = -1
				}
				p.Committed = append(p.Committed, offset)
			}
		}
		all = append(all, p)
	}
	return all
}

func segmentsOf(records []Record) (segments []policy.Segment) {
	base := records[0].Offset
	for run := range slices.Chunk(records, (len(records)+sampleSegments-1)/sampleSegments) {
		segment := policy.Segment{Base: base, End: run[len(run)-1].Offset + 1, Created: run[0].Time, Newest: -1}
		for _, record := range run {
			segment.Bytes, segment.Newest = segment.Bytes+record.size(), max(segment.Newest, record.Time)
		}
		segments, base = append(segments, segment), segment.End
	}
	return segments
}

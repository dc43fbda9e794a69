package sim

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"weir/core/batch"
	"weir/core/broker"
)

// stored is one copy of a record in the log.
type stored struct {
	*record
	generation *broker.GenerationInfo
	partition  int32
	offset     int64
}

func (s stored) String() string {
	return fmt.Sprintf("#%d %s (%s, count %d; generation %d, partition %d, offset %d)",
		s.id, s.key, s.producer.name, s.count, s.generation.Number, s.partition, s.offset)
}

// orderKey is what a generation keeps in order.
func orderKey(g *broker.GenerationInfo, r *record) string {
	if g.Plugin == "prefix" {
		return string(r.key[:1])
	}
	return string(r.key)
}

func (w *world) check() {
	d := w.describe()
	w.logf("%+v", d.Generations)
	byPartition := w.readAll(d)
	all := slices.Concat(byPartition...)
	slices.SortFunc(all, func(a, b stored) int {
		return cmp.Or(cmp.Compare(a.generation.Number, b.generation.Number), cmp.Compare(a.offset, b.offset), cmp.Compare(a.partition, b.partition))
	})
	w.tally.records += len(all)
	w.tally.cuts += d.Generations[len(d.Generations)-1].Number

	// Keys with one first letter are the only ones that can share an order key.
	var families [256][]stored
	for _, s := range w.checkStoredOnce(all) {
		if s.key != nil {
			families[s.key[0]] = append(families[s.key[0]], s)
		}
	}
	for _, family := range families {
		w.checkStoredOrder(family)
	}
	w.checkHandoffs(byPartition, &families)
	w.checkDelivered(byPartition)
}

func (w *world) readAll(d *broker.TopicDescription) [][]stored {
	byPartition := make([][]stored, len(d.Partitions))
	var reader batch.Reader
	for p, partition := range d.Partitions {
		generation := 0
		for int64(len(byPartition[p])) < partition.End {
			request := broker.FetchRequest{MaxBytes: 1 << 20, Topics: []broker.FetchTopic{{Name: topic, Partitions: []broker.FetchPartition{
				{Partition: int32(p), Offset: int64(len(byPartition[p])), MaxBytes: 1 << 20, LeaderEpoch: d.LeaderEpoch},
			}}}}
			w.broker.Fetch(context.Background(), w.admin, &request)
			f := &request.Topics[0].Partitions[0]
			w.ok(f.Err)
			for _, b := range w.batchesOf(f) {
				records, err := reader.Records(b, nil)
				w.ok(err)
				if len(records) == 0 { // what a crash took leaves its offsets behind
					byPartition[p] = append(byPartition[p], make([]stored, b.LastOffsetDelta()+1)...)
				}
				for _, r := range records {
					for generation+1 < len(d.Generations) && (p >= len(d.Generations[generation+1].Cut) || d.Generations[generation+1].Cut[p] <= r.Offset) {
						generation++
					}
					if r.Offset != int64(len(byPartition[p])) {
						w.fatalf("partition %d has offset %d after %d records", p, r.Offset, len(byPartition[p]))
					}
					byPartition[p] = append(byPartition[p], stored{w.records[binary.BigEndian.Uint32(r.Value)], &d.Generations[generation], int32(p), r.Offset})
				}
			}
		}
		byPartition[p] = slices.DeleteFunc(byPartition[p], func(s stored) bool { return s.record == nil })
	}
	return byPartition
}

// checkStoredOnce checks promise 4, and returns the first copy of each record.
func (w *world) checkStoredOnce(all []stored) (firsts []stored) {
	copies := make([]int, len(w.records))
	for _, s := range all {
		if copies[s.id]++; copies[s.id] == 1 {
			firsts = append(firsts, s)
		} else if s.producer.id >= 0 {
			w.fatalf("promise 4: %v is stored twice", s)
		}
	}
	for id, r := range w.records {
		if copies[id] == 0 {
			w.fatalf("promise 4: #%d of %s, acknowledged at tick %d, is lost", id, r.producer.name, r.acked)
		}
	}
	return firsts
}

// checkStoredOrder checks promises 1 and 2, and that a generation keeps an order key on one partition.
func (w *world) checkStoredOrder(family []stored) {
	for i, later := range family {
		for _, earlier := range family[:i] {
			together := earlier.generation == later.generation
			switch {
			case orderKey(later.generation, earlier.record) != orderKey(later.generation, later.record):
			case together && later.generation.Plugin == "" && earlier.partition != later.partition:
			case together && earlier.partition != later.partition:
				w.fatalf("one generation put %v and %v apart", earlier, later)
			case later.acked < earlier.sent:
				w.fatalf("promise 2: %v was acknowledged before %v was sent, but is stored after it", later, earlier)
			case later.producer == earlier.producer && string(later.key) == string(earlier.key) && later.sent < earlier.sent && later.producer.name != "filler":
				w.fatalf("promise 1: %v was sent before %v, but is stored after it", later, earlier)
			}
		}
	}
}

// checkHandoffs checks promise 3.
func (w *world) checkHandoffs(byPartition [][]stored, families *[256][]stored) {
	for _, d := range w.fetches {
		for _, given := range byPartition[d.partition] {
			if given.offset < d.from || given.offset >= d.until || given.key == nil {
				continue
			}
			for _, earlier := range families[given.key[0]] {
				if earlier.generation.Number >= given.generation.Number {
					break
				}
				if earlier.partition == given.partition || orderKey(given.generation, earlier.record) != orderKey(given.generation, given.record) {
					continue
				}
				if w.tally.movedDeliveries++; d.passed[earlier.partition] <= earlier.offset {
					w.fatalf("promise 3: %s was given %v before it had committed past %v", d.group.name, given, earlier)
				}
			}
		}
	}
}

// checkDelivered checks that each group was given every record from where it began.
func (w *world) checkDelivered(byPartition [][]stored) {
	for _, g := range w.groups {
		for p, records := range byPartition {
			reached := g.began[int32(p)]
			for _, d := range w.fetches {
				if d.group == g && d.partition == int32(p) && d.from <= reached {
					reached = max(reached, d.until)
				}
			}
			if len(records) > 0 && reached <= records[len(records)-1].offset {
				w.fatalf("%s was never given offset %d of partition %d", g.name, reached, p)
			}
		}
	}
}

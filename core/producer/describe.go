package producer

import "math"

// Active is what is remembered of a producer on one lane.
type Active struct {
	ID           int64
	Epoch        int16
	LastSequence int32
	LastMillis   int64
}

// ByLane returns the producers that each lane remembers, in no order.
func (s *Sequences) ByLane() map[int32][]Active {
	active := map[int32][]Active{}
	for key, l := range s.lanes {
		last := (l.nextSequence() - 1) & math.MaxInt32
		active[key.lane] = append(active[key.lane], Active{ID: key.id, Epoch: l.epoch, LastSequence: last, LastMillis: l.millis})
	}
	return active
}

package broker

import (
	"math/rand/v2"

	"weir/core/catalog"
	"weir/core/log"
)

// segmentIsSpent reports whether a partition's last segment is too old for more batches, or its index too full.
func segmentIsSpent(config *catalog.Config, tail *log.Tail, partition int32, nowMillis int64) bool {
	lifetime := config.SegmentMillis
	if config.Cleanup.Compacts {
		lifetime = min(lifetime, config.MaxCompactionLagMillis)
	}
	if jitter := min(config.SegmentJitterMillis, lifetime); jitter > 0 {
		// Seeded by the segment, so that it draws the same amount each time.
		var draw rand.PCG
		draw.Seed(uint64(tail.SegmentCreated), uint64(partition))
		lifetime -= int64(draw.Uint64() % uint64(jitter))
	}
	return tail.IndexBytes >= config.SegmentIndexBytes || nowMillis-tail.SegmentCreated > lifetime
}

func shapeOf(config *catalog.Config) log.Shape {
	shape := log.Shape{IndexInterval: max(config.IndexIntervalBytes, 1)}
	if config.Preallocate {
		shape.Reserve = int32(config.SegmentBytes)
	}
	return shape
}

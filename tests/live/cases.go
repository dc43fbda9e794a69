package live

import "time"

// Case is a topic and what happens to it while records flow.
type Case struct {
	Name       string
	partitions int32
	settings   []string
	change     func(*run)
	keysStay   bool

	// refresh is how often the producer asks for metadata, if not promptly.
	refresh time.Duration
	// backlog gives the producer small batches and a large buffer.
	backlog bool
	// latest leaves the live group on its defaults, and starts it at the end of each partition.
	latest bool
	// long is set if there are too many records for the slow member's usual pace.
	long bool
}

const (
	// settle is the default of lane.settle.ms.
	settle = 2 * time.Second
	// lateBy is how long the late producer goes on with the old count.
	lateBy = time.Minute
)

var spread, sticky = []string{"partitioner=spread"}, []string{"partitioner=sticky"}

func toSeven(r *run) { r.growAndTell(7) }

// Unrouted grows a topic as Apache Kafka does, which breaks key order.
var Unrouted = Case{Name: "unrouted", partitions: 4, change: toSeven}

// Growth is the plainest case in which keys move.
var Growth = Case{Name: "4-to-7", partitions: 4, settings: spread, change: toSeven}

// Late is a producer that learns the new count a minute after the cut.
var Late = Case{
	Name: "late-producer", partitions: 4, settings: spread, refresh: lateBy + 10*time.Second, long: true,
	change: func(r *run) {
		if delay := r.growAndTell(7); delay < lateBy {
			r.t.Errorf("the producer learnt the new count after only %v", delay)
		}
	},
}

// Latest is a group that starts at the end, and that only the broker can tell of new partitions in time.
var Latest = Case{Name: "latest", partitions: 4, settings: spread, change: toSeven, latest: true}

// Short are the cases that take a few seconds.
var Short = []Case{
	Latest,
	Growth,
	{Name: "4-to-7-sticky", partitions: 4, settings: sticky, change: toSeven, keysStay: true},
	{Name: "4-to-8", partitions: 4, settings: spread, change: func(r *run) {
		r.growAndTell(8)
		r.carryOn(settle) // after a doubling only the clock ends a hold
	}},
	{Name: "4-to-6-to-9", partitions: 4, settings: spread, change: func(r *run) {
		r.growAndTell(6)
		r.growAndTell(9)
	}},
	{Name: "4-to-6-to-9-at-once", partitions: 4, settings: sticky, keysStay: true, change: func(r *run) {
		r.grow(6)
		r.growAndTell(9)
	}},
	{Name: "plugin-swap", partitions: 4, settings: sticky, change: func(r *run) {
		r.growAndTell(7) // sticky leaves every key on the first four, so that murmur2 has keys to move
		r.set("partitioner", "murmur2")
	}},
	{Name: "shrink", partitions: 7, settings: spread, change: shrink},
	{Name: "adoption", partitions: 4, change: func(r *run) {
		r.set("partitioner", "spread")
		r.growAndTell(7)
	}},
	{Name: "backlog", partitions: 4, settings: spread, backlog: true, long: true, change: growUnderBacklog},
}

func shrink(r *run) {
	const active = 4
	r.set("partitions.active", "4")
	retired := r.stored(active)
	r.carryOn(time.Second / 2)
	if more := r.stored(active) - retired; more != 0 {
		r.t.Errorf("%d records reached the retired partitions after the cut", more)
	}
}

func growUnderBacklog(r *run) {
	depth := r.feed.rate * 3 / 2
	r.feed.backlog.Store(int64(depth))
	defer r.feed.backlog.Store(0)
	r.await("the backlog builds up", func() bool { return r.unacknowledged() > depth/2 })
	r.growAndTell(7)
}

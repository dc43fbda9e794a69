package sdk

import "weir/sdk/abi"

// Flush decides when a topic's records are synced. If it panics or runs out of fuel, the topic behaves as `durable`.
type Flush struct {
	// Decide is called once for each topic of a Produce request.
	Decide func(u Unsynced) FlushPlan
}

func (f Flush) describe(d *Description) string {
	d.Kind = abi.KindFlush
	if f.Decide == nil {
		return "Decide"
	}
	return ""
}

// Duration counts nanoseconds, as time.Duration does. Package time would make every plugin larger.
type Duration int64

// Units of Duration.
const (
	Microsecond Duration = 1000
	Millisecond          = 1000 * Microsecond
	Second               = 1000 * Millisecond
)

// Never is the SyncWithin of a policy that leaves syncing to the kernel and to checkpoints.
const Never Duration = -1

// Unsynced describes what a power cut would cost the topic, the write at hand included.
type Unsynced struct {
	Bytes, Records int64
	// Age is that of the oldest unsynced record.
	Age Duration
	// WriteBytes and WriteRecords are the share of the write at hand.
	WriteBytes, WriteRecords int64
	// Acks is what the producer asked for: 0, 1 or -1 for all.
	Acks int16
}

// FlushPlan is a flush policy's answer.
type FlushPlan struct {
	// SyncWithin is 0 to sync now, a delay, or Never.
	SyncWithin Duration
	// Wait holds the acknowledgement, and consumers, until the sync. It cannot go with Never.
	Wait bool
	// WriteBehind starts writing the bytes out without waiting for them.
	WriteBehind bool
}

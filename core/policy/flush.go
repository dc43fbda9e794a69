package policy

import "time"

// Never is the SyncWithin of a policy that leaves syncing to the kernel and to checkpoints.
const Never time.Duration = -1

// Flush decides when a topic's records are synced. On an error the topic behaves as under `durable`.
type Flush interface {
	// Decide is called once for each topic of a Produce request, before its records are appended.
	Decide(state Unsynced) (FlushPlan, error)
	// Close frees the instances behind the policy.
	Close()
}

// Unsynced describes what a power cut would cost one topic, the write at hand included.
type Unsynced struct {
	Bytes, Records int64
	// Age is that of the oldest unsynced record.
	Age time.Duration
	// WriteBytes and WriteRecords are the share of the write at hand.
	WriteBytes, WriteRecords int64
	// Acks is what the producer asked for: 0, 1 or -1 for all.
	Acks int16
}

// FlushPlan is a flush policy's answer.
type FlushPlan struct {
	// SyncWithin is 0 to sync now, a delay, or Never.
	SyncWithin time.Duration
	// Wait holds the acknowledgement, and consumers, until the sync.
	Wait bool
	// WriteBehind starts writing the bytes out without waiting for them.
	WriteBehind bool
}

// longestWait bounds how long a policy may keep an acknowledgement waiting for a sync that has not begun.
const longestWait = 5 * time.Second

// Delay is SyncWithin as the broker clamps it.
func (p FlushPlan) Delay() time.Duration {
	if p.Wait {
		return min(p.SyncWithin, longestWait)
	}
	return p.SyncWithin
}

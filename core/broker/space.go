package broker

import (
	"sync/atomic"
	"time"

	"weir/core/space"
	"weir/core/vfs"
)

const (
	// mostMarginBytes is what is left free, and what is reserved, on all but a small disk.
	mostMarginBytes = 32 << 20
	// fullDiskTick is how often a full disk is measured.
	fullDiskTick = 250 * time.Millisecond
)

// disk is the broker's care for the room on its disk.
type disk struct {
	*space.Guard
	// vital is for the journal, the checkpoint and the segments, which may spend the reserve.
	vital vfs.FS
	// watched is set while a full disk is being measured again and again.
	watched atomic.Bool
}

// fitDisk keeps the journal and the buffer small beside a small disk.
func (b *Broker) fitDisk() error {
	_, total, err := b.fs.Space()
	if err != nil {
		return err
	}
	t := &b.tuning
	t.JournalFileBytes, t.CheckpointBytes = min(t.JournalFileBytes, total/128), min(t.CheckpointBytes, total/32)
	t.BufferBytes = min(t.BufferBytes, total/32)
	b.disk.Guard = space.NewGuard(space.Options{
		FS: b.fs, MarginBytes: min(mostMarginBytes, total/16),
		Owed:   func() int64 { return b.store.Owed() + 2*b.checkpoints.storedBytes.Load() },
		OnFull: func() { b.tasks.after(0, b.watchFullDisk) },
	})
	b.disk.vital = b.disk.Vital()
	return nil
}

// openToProducers ends recovery, through which the disk counts as full.
func (b *Broker) openToProducers() error {
	_, err := b.disk.Measure()
	if err == nil && b.disk.Full() {
		b.tasks.after(0, b.watchFullDisk)
	}
	return err
}

// watchFullDisk frees what can be freed, and keeps the journal going round in a few small files until there is room.
func (b *Broker) watchFullDisk() {
	if !b.disk.watched.CompareAndSwap(false, true) {
		return
	}
	b.logger.Error("the disk is full, so producers are refused until there is room", "data", b.fs.Path("."))
	b.journal.SetFileBytes(min(b.tuning.JournalFileBytes, b.disk.MarginBytes/32))
	b.checkpointSoon()
	b.awaitRoom()
}

func (b *Broker) awaitRoom() {
	b.tasks.after(fullDiskTick, func() {
		b.removeLingering()
		if _, err := b.disk.Measure(); err != nil || b.disk.Full() {
			b.awaitRoom()
			return
		}
		b.logger.Info("the disk has room again, so producers are served")
		b.journal.SetFileBytes(b.tuning.JournalFileBytes)
		if b.disk.watched.Store(false); b.disk.Full() {
			b.watchFullDisk()
		}
	})
}

// checkpointBytes is how much journal makes a checkpoint due.
func (b *Broker) checkpointBytes() int64 {
	if b.disk.watched.Load() {
		return min(b.tuning.CheckpointBytes, b.disk.MarginBytes/16)
	}
	return b.tuning.CheckpointBytes
}

// findRoom admits a prepared append to the disk, or else refuses its batches.
func (a *appending) findRoom(guard *space.Guard) bool {
	a.guard, a.admitted = guard, 0
	for _, piece := range a.work.Pieces {
		a.admitted += int64(len(piece.Batch))
	}
	err := guard.Admit(a.admitted)
	if err != nil {
		a.refuse(err)
	}
	return err == nil
}

package policies

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/core/vfs"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// serveDuring has another client produce a record and fetch it, while each call that held picks is under way.
func (r *rig) serveDuring(topic string, held func(op vfs.Op, name string) bool) {
	other := &rig{Broker: r.Broker, t: r.t, clock: r.clock, session: r.Connect("other")}
	serving := false // the two goroutines take turns
	r.disk.Intercept(func(op vfs.Op, name string) error {
		if serving || !held(op, name) {
			return nil
		}
		serving = true
		served := make(chan bool, 1)
		go func() {
			err := other.produce(topic, 1, 100)
			_, end := other.bounds(topic)
			served <- err == nil && other.fetch(topic, end-1).Records.Length > 0
		}()
		select {
		case ok := <-served:
			if serving = false; !ok {
				r.t.Errorf("a live client failed during %s of %s", op, name)
			}
		case <-time.After(proc.Patience):
			r.t.Errorf("a live client waits for %s of %s", op, name)
		}
		return nil
	})
}

func TestNoSyncHoldsUpAProducerUnderInterval(t *testing.T) {
	r := newRig(t, 1)
	r.create("t", "flush.policy=interval")
	var synced []string
	r.serveDuring("t", func(op vfs.Op, name string) bool {
		syncs := op == vfs.OpSync || op == vfs.OpSyncDir
		if syncs {
			synced = append(synced, name, path.Ext(name))
		}
		return syncs
	})
	// Small batches fill several files of the journal, and the pauses add up to a checkpoint.
	r.write("t", 1000, 3<<10, 70*time.Millisecond)
	for _, wanted := range []string{".log", ".journal", "journal", "."} {
		if !slices.Contains(synced, wanted) {
			t.Errorf("no sync of %q was tried", wanted)
		}
	}
}

func TestUnderIntervalMostBytesAreOnTheirWayBeforeTheSync(t *testing.T) {
	const batches, valueBytes = 64, 256 << 10
	for policy, wanted := range map[string]bool{"interval": true, "os": false} {
		r := newRig(t, 1)
		r.create("t", "flush.policy="+policy)
		r.write("t", batches, valueBytes, time.Millisecond)
		if started := r.disk.TakeTraffic().WrittenBack; (started >= batches*valueBytes*9/10) != wanted {
			t.Errorf("under %s, the write-out of %d bytes was started", policy, started)
		}
	}
}

func TestAReplayThatWaitsForTheDiskHoldsUpNoLiveClient(t *testing.T) {
	r := newRig(t, 1)
	r.create("t", "flush.policy=os")
	r.write("t", 16, 64<<10, 0)
	harness.Must(t, r.Close())
	r.open(r.disk.Kill())
	reads := 0
	r.serveDuring("t", func(op vfs.Op, name string) bool {
		reading := op == vfs.OpRead && strings.HasPrefix(name, "topics/")
		if reading {
			reads++
		}
		return reading
	})
	if got := r.fetch("t", 0); got.Err != nil || got.Records.Next != 16 || reads == 0 {
		t.Fatalf("the replay reached offset %d in %d reads: %v", got.Records.Next, reads, got.Err)
	}
}

package crash

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/batch"
	"weir/core/broker"
	"weir/tests/harness/dice"
)

func (w *world) step() {
	missing := slices.IndexFunc(w.topics, func(t *topic) bool { return t.partitions.allows(0) })
	switch n := w.random.IntN(100); {
	case w.plugin.acknowledged == "":
		w.loadPlugin()
	case missing >= 0:
		w.create(w.topics[missing])
	case n < 45:
		w.produce(dice.Pick(w.random, w.topics...))
	case n < 58:
		w.consume(dice.Pick(w.random, w.topics...))
	case n < 68:
		w.transact()
	case n < 69:
		w.restore()
	case n < 86:
		w.clock.Advance(time.Duration(1+w.random.IntN(300)) * time.Millisecond)
	case n < 89:
		w.grow(w.topics[routed])
	case n < 91:
		w.loadPlugin()
	case n < 93:
		w.delete(w.topics[passing])
	case n < 94:
		w.stop()
	case !w.troubled:
		w.planMishap()
	}
}

// started accepts a change that has been made, or goes on in the background.
func (w *world) started(err error) bool { return errors.Is(err, kerr.RequestTimedOut) || w.ok(err) }

func (w *world) loadPlugin() {
	if w.plugin.asked != w.plugin.acknowledged {
		return
	}
	module := fmt.Append(nil, "version ", w.random.Uint64())
	w.plugin.asked = fmt.Sprintf("%x", sha256.Sum256(module))
	logf("load a plugin")
	if _, err := w.server.LoadPlugin(impatient, w.server.session, plugin, module); w.started(err) {
		w.tally["plugin loads"]++
		w.plugin = settled(w.plugin.asked)
	}
}

func (w *world) create(t *topic) {
	if t.partitions != settled[int32](0) {
		return
	}
	t.partitions.asked = lanes
	logf("create %s", t.name)
	if _, err := w.server.CreateTopic(w.server.session, broker.NewTopic{Name: t.name, Partitions: lanes, Replicas: 1, Settings: t.settings}); w.ok(err) {
		t.partitions = settled[int32](lanes)
	}
}

func (w *world) delete(t *topic) {
	for t.await(w) {
	}
	t.partitions.asked = 0
	logf("delete %s", t.name)
	if w.ok(w.server.DeleteTopic(w.server.session, t.name)) {
		w.tally["deletions"]++
		t.empty()
	}
}

// grow makes a cut, which syncs the topic.
func (w *world) grow(t *topic) {
	if t.partitions.asked != t.partitions.acknowledged {
		return
	}
	if t.partitions.asked == lanes && w.random.Chance(1, 12) {
		w.addKeys(t)
	}
	before := slices.DeleteFunc(slices.Clone(t.records), func(r *record) bool { return !r.promised })
	t.partitions.asked++
	logf("grow %s", t.name)
	if !w.started(w.server.GrowTopic(impatient, w.server.session, t.name, t.partitions.asked, false)) {
		return
	}
	for !w.troubled && w.anomaly == nil {
		d, err := w.server.DescribeTopic(w.server.session, t.name)
		if w.ok(err) && d.Change == nil {
			w.tally["cuts"]++
			t.partitions = settled(t.partitions.asked)
			for _, r := range before {
				r.safe = true
			}
			return
		}
		w.clock.Advance(10 * time.Millisecond)
	}
}

// addKeys gives a topic so many keys that its table of homes needs a file.
func (w *world) addKeys(t *topic) {
	for first := 0; first < 4200; first += 2100 {
		var bodies [][]byte
		for i := range 2100 {
			bodies = append(bodies, batch.AppendBody(nil, fmt.Append(nil, first+i), nil, nil))
		}
		w.ok(w.server.produce(t.name, 0, encode(anonymous, -1, w.clock.Now(), bodies...)))
	}
	w.tally["tables in files"]++
}

// consume reads on in a partition, and may commit.
func (w *world) consume(t *topic) {
	partition := w.random.Int32N(t.partitions.acknowledged)
	got, err := w.server.read(t.name, partition, t.read[partition])
	if !w.ok(err) {
		return
	}
	if got.end < t.shown[partition] {
		w.report(fmt.Errorf("the end of %s/%d went back from %d to %d", t.name, partition, t.shown[partition], got.end))
	}
	logf("read %s/%d to %d", t.name, partition, got.next)
	t.read[partition], t.shown[partition] = got.next, got.end
	for _, stored := range got.records {
		ofOpen := undecided
		if w.open != nil && w.open.outcome == committing {
			ofOpen = committed
		}
		r, err := w.identify(t, stored, ofOpen)
		if w.report(err); r != nil {
			r.promise()
			w.notePlace(r, place{partition, stored.Offset})
		}
	}
	if commit := t.commits[partition]; commit.asked == commit.acknowledged && w.random.Chance(2, 3) {
		t.commits[partition] = either[int64]{commit.acknowledged, got.next}
		if w.ok(w.server.commit(readers, t.name, partition, got.next)) {
			w.tally["commits"]++
			t.commits[partition] = settled(got.next)
		}
	}
}

// stop ends a life in good order, after which even a power cut costs nothing.
func (w *world) stop() {
	w.interruptible = false
	for _, t := range w.topics {
		for t.await(w) {
		}
	}
	logf("stop")
	if w.ok(w.server.Close()) && !w.troubled {
		w.tally["orderly stops"]++
		for _, r := range w.records {
			r.safe = r.promised
		}
	}
	if w.mustStop = false; w.next == nil {
		w.crash()
	}
}

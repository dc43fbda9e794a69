package broker

import (
	"errors"
	"slices"
	"time"

	"weir/core/log"
)

// lingering is a segment that no checkpoint has any more, and whose files wait out file.delete.delay.ms.
type lingering struct {
	log.Retired
	due time.Time
}

// removeRetired deletes the files of segments that the stored checkpoint does not have, each once its topic's delay
// has passed or the disk is full, or all of them now. It needs checkpoints.mu.
func (b *Broker) removeRetired(retired []log.Retired, all bool) (err error) {
	now, delays := b.clock.Now(), map[*log.Dir]time.Duration{}
	if len(retired) > 0 {
		for _, t := range b.topics.all() {
			// A checkpoint during recovery comes before the settings are resolved.
			if config := t.view.Load().config; config != nil && config.FileDeleteDelay > 0 {
				delays[t.dir] = config.FileDeleteDelay
			}
		}
	}
	for _, segment := range retired {
		b.checkpoints.lingering = append(b.checkpoints.lingering, lingering{segment, now.Add(delays[segment.Dir()])})
	}
	b.checkpoints.lingering = slices.DeleteFunc(b.checkpoints.lingering, func(l lingering) bool {
		if !all && !b.disk.Full() && l.due.After(now) {
			return false
		}
		err = errors.Join(err, l.Remove())
		return true
	})
	return err
}

// removeLingering deletes the files whose delay has passed.
func (b *Broker) removeLingering() {
	b.checkpoints.mu.Lock()
	defer b.checkpoints.mu.Unlock()
	if err := b.removeRetired(nil, false); err != nil {
		b.pipeline.Fail(err)
	}
}

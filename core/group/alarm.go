package group

import (
	"time"

	"weir/core/clock"
)

// alarm is a timer that rings under the coordinator's lock. Once stopped or set again, it does not ring for the old
// time, even if the clock had already fired and was waiting for the lock.
type alarm struct {
	timer clock.Timer
	due   time.Time
	ring  func()
}

func (c *Coordinator) setAlarm(a *alarm, after time.Duration, ring func()) {
	a.due, a.ring = c.options.Clock.Now().Add(after), ring
	if a.timer != nil {
		a.timer.Reset(after)
		return
	}
	a.timer = c.options.Clock.AfterFunc(after, func() {
		c.Lock()
		defer c.unlockAndReport()
		if ring := a.ring; ring != nil && !c.options.Clock.Now().Before(a.due) {
			a.ring = nil
			ring()
		}
	})
}

func (a *alarm) stop() {
	a.ring = nil
	if a.timer != nil {
		a.timer.Stop()
	}
}

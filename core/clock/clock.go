// Package clock is the core's only source of time and of background work, so that a simulation can drive both.
package clock

import "time"

// Clock tells the time and runs functions later.
type Clock interface {
	Now() time.Time
	// AfterFunc runs f once d has passed. It never runs f itself, so the caller may hold a lock that f takes.
	AfterFunc(d time.Duration, f func()) Timer
}

// Timer is a pending call. Its methods behave as those of time.Timer.
type Timer interface {
	Stop() bool
	Reset(d time.Duration) bool
}

// System is the machine's clock. Each function runs in a goroutine of its own.
type System struct{}

// Now implements Clock.
func (System) Now() time.Time { return time.Now() }

// AfterFunc implements Clock.
func (System) AfterFunc(d time.Duration, f func()) Timer { return time.AfterFunc(d, f) }

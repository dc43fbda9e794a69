package clock

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestSimRunsFunctionsInOrderAtTheirTime(t *testing.T) {
	sim := NewSim(time.Unix(0, 0))
	var ran []string
	note := func(name string) func() {
		return func() { ran = append(ran, fmt.Sprint(name, " at ", sim.Now().Unix())) }
	}
	sim.AfterFunc(11*time.Second, note("late"))
	sim.AfterFunc(5*time.Second, note("first"))
	sim.AfterFunc(5*time.Second, note("second"))
	sim.AfterFunc(2*time.Second, func() { sim.AfterFunc(8*time.Second, note("nested")) })
	sim.AfterFunc(-time.Second, note("overdue"))
	if len(ran) > 0 {
		t.Fatalf("ran %q before Advance", ran)
	}
	sim.Advance(10 * time.Second)
	note("end")()
	sim.Advance(time.Minute)
	note("end")()
	want := []string{"overdue at 0", "first at 5", "second at 5", "nested at 10", "end at 10", "late at 11", "end at 70"}
	if !slices.Equal(ran, want) {
		t.Errorf("got %q, want %q", ran, want)
	}
}

func TestSimTimersStopAndReset(t *testing.T) {
	sim := NewSim(time.Unix(0, 0))
	var ran []int64
	note := func() { ran = append(ran, sim.Now().Unix()) }
	stopped, moved := sim.AfterFunc(time.Second, note), sim.AfterFunc(2*time.Second, note)
	if !stopped.Stop() || stopped.Stop() || !moved.Reset(4*time.Second) {
		t.Error("Stop and Reset should report whether the timer was pending")
	}
	sim.Advance(5 * time.Second)
	if moved.Stop() || moved.Reset(time.Second) || stopped.Reset(2*time.Second) {
		t.Error("a timer that ran or was stopped is not pending")
	}
	sim.Advance(5 * time.Second)
	if want := []int64{4, 6, 7}; !slices.Equal(ran, want) {
		t.Errorf("ran at %v, want %v", ran, want)
	}
}

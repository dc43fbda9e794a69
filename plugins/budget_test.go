package plugins

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"weir/sdk/abi"
	"weir/tests/harness/tiny"
)

const (
	turnsAt = 64
	// growLarge takes a tiny plugin past largeMemoryBytes.
	growLarge = "\x41\x80\x04\x40\x00\x1a"
)

var countTurn = tiny.Int32(turnsAt) + tiny.Load(turnsAt) + "\x41\x01\x6a\x36\x02\x00"

func forever(code string) string { return "\x03\x40" + countTurn + code + "\x0c\x00\x0b" }

func fill(bytes int) string {
	return tiny.Int32(1<<16) + "\x41\x00" + tiny.Int32(bytes) + "\xfc\x0b\x00"
}

// timedInstance runs on a made-up clock, by which each counted turn of the guest takes the same time.
type timedInstance struct {
	*instance
	turnTime time.Duration
	readings int
}

func (in *timedInstance) spent() time.Duration {
	turns, _ := in.module.Memory().ReadUint32Le(turnsAt)
	return time.Duration(turns) * in.turnTime
}

func startTimed(t *testing.T, code string, turnTime time.Duration) *timedInstance {
	t.Helper()
	host, wasm := NewHost(Options{}), tiny.Plugin{Kind: abi.KindFlush, Code: code, Text: "x"}.Bytes()
	t.Cleanup(host.Close)
	loaded, err := host.Compile("p", wasm)
	if err != nil {
		t.Fatal(err)
	}
	plugin, in := loaded.(*module).code.(*wasmCode), &timedInstance{turnTime: turnTime}
	plugin.compiled.clock = func() time.Duration { in.readings++; return time.Hour + in.spent() }
	if in.instance, err = startInstance(plugin.compiled, plugin.log); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.close)
	return in
}

func TestSlowTurnsAreStoppedInTime(t *testing.T) {
	const miss, pageFault, page = 120 * time.Nanosecond, 2 * time.Microsecond, 4096
	for name, c := range map[string]struct {
		code     string
		turnTime time.Duration
	}{
		"a miss":          {forever(""), miss},
		"only misses":     {forever("\x41\x00" + strings.Repeat("\x28\x02\x04", 200) + "\x1a"), 200 * miss},
		"page faults":     {growLarge + forever(strings.Repeat("\x41\x04\x41\x00\x36\x02\x00", 12)), 12 * pageFault},
		"small fills":     {forever(fill(page)), pageFault},
		"large fills":     {growLarge + forever(fill(30<<20)), 30 << 20 / page * pageFault},
		"calls of import": {forever("\x41\x00\x41\x00\x10\x00"), 10 * time.Microsecond},
	} {
		in := startTimed(t, c.code, c.turnTime)
		_, err := in.ask(abi.Flush, 2*maxFuel)
		cause, _ := errors.AsType[logged](err)
		if !errors.Is(cause.error, errNoTime) || in.spent()+c.turnTime < maxCallTime || in.spent() > 50*time.Millisecond {
			t.Errorf("%s: after %v: %v", name, in.spent(), err)
		}
	}
}

func TestFuelEndsACallWhoseClockStandsStill(t *testing.T) {
	for _, code := range []string{forever(""), growLarge + forever("")} {
		in := startTimed(t, code, 0)
		_, err := in.ask(abi.Flush, baseFuel)
		in.turnTime = 1
		if turns := in.spent(); err == nil || err.Error() != errNoFuel.Error() || turns < baseFuel*3/4 || turns > baseFuel {
			t.Errorf("after %d turns: %v", turns, err)
		}
	}
}

func TestEachCallHasItsOwnTime(t *testing.T) {
	in := startTimed(t, tiny.Repeat(20_000, countTurn), time.Microsecond)
	for range 5 {
		if _, err := in.ask(abi.Flush, baseFuel); err != nil || in.readings == 0 || in.budget.timed {
			t.Fatalf("after %d readings, with the thread locked %v: %v", in.readings, in.budget.timed, err)
		}
	}
}

func TestAnOrdinaryCallReadsNoClock(t *testing.T) {
	in := startTimed(t, tiny.Repeat(maxCallItems*30, countTurn), time.Second)
	if _, err := in.ask(abi.Flush, baseFuel); err != nil || in.readings > 0 {
		t.Errorf("after %d readings: %v", in.readings, err)
	}
}

func TestThreadTimeCountsWorkAndNotWaiting(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := ThreadTime()
	time.Sleep(4 * maxCallTime)
	if waiting := ThreadTime() - began; waiting > maxCallTime {
		t.Errorf("sleeping took %v", waiting)
	}
	for deadline := time.Now().Add(time.Minute); ThreadTime()-began < time.Millisecond; {
		if time.Now().After(deadline) {
			t.Fatal("the clock stands still")
		}
	}
}

func TestOnlyAHugeRecordGetsMoreTime(t *testing.T) {
	for bytes, passes := range map[int]bool{100: false, 1 << 20: false, 15 << 20: true} {
		var now time.Duration
		b := budget{clock: func() time.Duration { return now }, inputBytes: bytes}
		b.open(maxFuel, 0)
		_, first := b.refill(1, 0)
		now += 4 * maxCallTime
		_, second := b.refill(1, 0)
		if b.close(); first != nil || (second == nil) != passes {
			t.Errorf("a call with %d bytes got %v, then %v", bytes, first, second)
		}
	}
}

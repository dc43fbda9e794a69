package plugins

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"weir/core/policy"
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
	clock := func() time.Duration { in.readings++; return time.Hour + in.spent() }
	if in.instance, err = startInstance(plugin.compiled, plugin.log, clock); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.close)
	return in
}

func TestSlowTurnsAreStoppedInTime(t *testing.T) {
	const miss, line = 120 * time.Nanosecond, 64
	for name, c := range map[string]struct {
		code     string
		turnTime time.Duration
	}{
		"a miss":          {forever(""), miss},
		"only misses":     {forever("\x41\x00" + strings.Repeat("\x28\x02\x04", 200) + "\x1a"), 200 * miss},
		"dear misses":     {growLarge + forever("\x41\x00"+strings.Repeat("\x28\x02\x04", 200)+"\x1a"), 200 * 3 * miss},
		"small fills":     {forever(fill(4096)), 4096 / line * miss},
		"large fills":     {growLarge + forever(fill(4<<20)), 4 << 20 / line * miss},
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

func TestAStartGetsMoreTimeThanACall(t *testing.T) {
	// The same work, of 33 ms by this clock, is done in the start function, in _initialize and for every operation.
	var now time.Duration
	host := NewHost(Options{Clock: func() time.Duration { now += referenceTime; return now }})
	t.Cleanup(host.Close)
	const work, sixteenBytesToDescribe = "\x10\x02", "\x20\x00\x45\xad\x42\x10\x7e"
	loaded, err := host.Compile("p", tiny.Plugin{Kind: abi.KindFlush, Sections: map[byte]string{
		7: "\x04" + tiny.Sized("memory") + "\x02\x00" + tiny.Sized(abi.ExportBuffer) + "\x00\x00" +
			tiny.Sized(abi.ExportCall) + "\x00\x01" + tiny.Sized(exportInitialize) + "\x00\x02",
		8: "\x02",
		10: "\x03" + tiny.Sized("\x00"+tiny.Int32(tiny.RequestAt)+"\x0b") + tiny.Sized("\x00"+work+sixteenBytesToDescribe+"\x0b") +
			tiny.Sized("\x01\x01\x7f"+tiny.Repeat(900_000, "")+"\x0b"),
	}}.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	flush, err := loaded.Flush(nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := flush.Decide(policy.Unsynced{}); err == nil || !strings.Contains(err.Error(), errNoTime.Error()) {
		t.Errorf("a decision that took as long gave %v", err)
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
	const nap = 20 * time.Millisecond
	began, least := ThreadTime(), nap
	for try := 0; try < 100 && least > nap/2; try++ { // a virtual machine's stalls may count as work
		began = ThreadTime()
		time.Sleep(nap)
		least = min(least, ThreadTime()-began)
	}
	if least > nap/2 {
		t.Errorf("sleeping took %v", least)
	}
	for deadline := time.Now().Add(time.Minute); ThreadTime()-began < time.Millisecond; {
		if time.Now().After(deadline) {
			t.Fatal("the clock stands still")
		}
	}
}

// slicesGranted counts a call's refills, up to 100, on a clock that moves by tick at each reading and by took in a slice.
func slicesGranted(inputBytes int, tick time.Duration, took func(slice int) time.Duration) (granted int) {
	var now time.Duration
	b := budget{clock: func() time.Duration { now += tick; return now }, limit: timeFor(abi.Keys, inputBytes)}
	b.open(maxFuel, 0)
	defer b.close()
	for ; granted < 100; granted++ {
		if _, err := b.refill(1, 0); err != nil {
			break
		}
		now += took(granted)
	}
	return granted
}

func TestWhatGetsACallMoreTime(t *testing.T) {
	steady := func(int) time.Duration { return time.Millisecond }
	twoStalls := func(slice int) time.Duration { return map[int]time.Duration{3: time.Second, 50: time.Minute}[slice] }
	for name, c := range map[string]struct{ got, want int }{
		"a small record":          {slicesGranted(100, 0, steady), 26},
		"a usual record":          {slicesGranted(1<<20, 0, steady), 26},
		"a huge record":           {slicesGranted(15<<20, 0, steady), 100},
		"two stalls":              {slicesGranted(100, 0, twoStalls), 100},
		"a machine twice as slow": {slicesGranted(100, 2*referenceTime, steady), 39}, // 50 ms, at 1.3 ms a slice
	} {
		if c.got != c.want {
			t.Errorf("with %s, a call got %d slices, want %d", name, c.got, c.want)
		}
	}
}

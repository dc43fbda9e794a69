package plugins_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"weir/core/policy"
	"weir/plugins"
	"weir/sdk"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), `plugin "p"`) {
		t.Errorf("got %v, want an error that names the plugin and says %q", err, words)
	}
}

func newHost(t *testing.T, options plugins.Options) *plugins.Host {
	host := plugins.NewHost(options)
	t.Cleanup(host.Close)
	return host
}

func buildGuest(t *testing.T, args ...string) []byte {
	path := filepath.Join(t.TempDir(), "guest.wasm")
	cmd := exec.Command("go", append([]string{"build", "-buildmode=c-shared", "-buildvcs=false", "-o", path}, args...)...)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return must(os.ReadFile(path))(t)
}

func placement(keys ...string) *policy.Placement {
	p := &policy.Placement{Partitions: 7, Previous: 4, Answers: make([]int32, len(keys))}
	for _, key := range keys {
		p.Keys, p.Homes = append(p.Keys, []byte(key)), append(p.Homes, policy.NoHome)
	}
	return p
}

func manyKeys(count int) *policy.Placement {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("key-", i)
	}
	return placement(keys...)
}

func TestGoGuest(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	host := newHost(t, plugins.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	module := must(host.Compile("p", buildGuest(t, "./testdata/moody")))(t)
	if err := module.Check(); err != nil {
		t.Fatal(err)
	}
	partitioner := must(module.Partitioner(nil))(t)

	if err := partitioner.Place(placement("flood")); err != nil || strings.Count(log.String(), "chatter") != 20 {
		t.Errorf("a flood gave %v and the log\n%s", err, &log)
	}
	for key, words := range map[string]string{
		"loop": "ran out of fuel", "sleep": "ran out of fuel", "panic": "panicked: no tenant  [2J",
		"hoard": "ran out of memory", "far": "answered 999", "world": "sees 0 1",
	} {
		wantError(t, partitioner.Place(placement("fine", key)), words)
	}
	for words, params := range map[string]policy.Params{
		"whole number": {"shift": "x"}, "only shift": {"shfit": "1"}, "cannot be negative": {"shift": "-1"},
	} {
		_, err := module.Partitioner(params)
		wantError(t, err, words)
	}

	shifted := must(module.Partitioner(policy.Params{"shift": "7"}))(t)
	wantError(t, shifted.Place(placement("a")), fmt.Sprint("answered ", 7+sdk.Jump(sdk.Hash([]byte("a")), 7)))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { checkJumpPlacement(t, partitioner) })
	}
	callers.Wait()
	checkDerivedKeys(t, partitioner)

	module.Close()
	wantError(t, partitioner.Place(placement("a")), "unloaded")
}

func checkJumpPlacement(t *testing.T, partitioner policy.Partitioner) {
	p := manyKeys(100_000)
	if err := partitioner.Place(p); err != nil {
		t.Error(err)
	}
	for i, key := range p.Keys {
		if want := sdk.Jump(sdk.Hash(key), 7); int(p.Answers[i]) != want {
			t.Errorf("%s went to %d, not %d", key, p.Answers[i], want)
			return
		}
	}
}

// checkDerivedKeys parses enough JSON for the guest to collect garbage several times.
func checkDerivedKeys(t *testing.T, partitioner policy.Partitioner) {
	records := []policy.Record{{}, policy.Record(sdk.Record{}.WithHeader("tenant", []byte{}))}
	for i := range 50_000 {
		records = append(records, policy.Record{Value: fmt.Appendf(nil, `{"pad":"%0100d","tenant":"t%d"}`, 0, i)})
	}
	keys := make([][]byte, len(records))
	if err := partitioner.Keys(records, keys); err != nil {
		t.Fatal(err)
	}
	if keys[0] != nil || keys[1] == nil || string(keys[2]) != "t0" || string(keys[len(keys)-1]) != "t49999" {
		t.Errorf("the keys are %q ... %q", keys[:3], keys[len(keys)-1])
	}
}

// answers puts a module through input of its kind, and fails if a decision on the hot path allocates.
func answers(t *testing.T, module policy.Module) (got any) {
	hot := func() {}
	switch module.Info().Kind {
	case policy.KindPartitioner:
		partitioner, p := must(module.Partitioner(nil))(t), manyKeys(600)
		p.Homes[0], p.Homes[599] = 3, 2
		hot = func() { must(0, partitioner.Place(p))(t) }
		hot()
		got = slices.Clone(p.Answers)
	case policy.KindFlush:
		flush := must(module.Flush(nil))(t)
		hot = func() { must(flush.Decide(policy.Unsynced{Bytes: 1}))(t) }
		got = must(flush.Decide(policy.Unsynced{Bytes: 1}))(t)
	case policy.KindRetention:
		got = must(must(module.Retention(nil))(t).Retain(threeSegments(1500, -1)))(t)
	}
	if allocations := testing.AllocsPerRun(50, hot); allocations > 0 {
		t.Errorf("a call allocates %v times", allocations)
	}
	return got
}

func TestBundledPoliciesAgreeWithTheirWASM(t *testing.T) {
	host := newHost(t, plugins.Options{})
	for _, name := range []string{"sticky", "os", "kafka"} { // one of each kind
		native := host.Bundled()[name]
		guest := must(host.Compile(name, buildGuest(t, "-ldflags=-X main.name="+name, "./bundled/guest")))(t)
		must(0, guest.Check())(t)
		if a, b := fmt.Sprint(native.Info(), answers(t, native)), fmt.Sprint(guest.Info(), answers(t, guest)); a != b {
			t.Errorf("%s: native %s, WASM %s", name, a, b)
		}
	}
}

func threeSegments(millis, bytes int64) *policy.Partition {
	return &policy.Partition{Now: 4000, End: 30, RetentionMillis: millis, RetentionBytes: bytes, Segments: []policy.Segment{
		{Base: 0, End: 10, Bytes: 100, Newest: 1000},
		{Base: 10, End: 20, Bytes: 100, Newest: 2000},
		{Base: 20, End: 30, Bytes: 100, Newest: 3000},
	}}
}

func TestKafkaRetention(t *testing.T) {
	kafka := must(newHost(t, plugins.Options{}).Bundled()["kafka"].Retention(nil))(t)
	for _, c := range []struct{ millis, bytes, start int64 }{
		{-1, -1, 0}, {3000, -1, 0}, {2999, -1, 10}, {999, -1, 30}, {-1, 201, 0}, {-1, 200, 10}, {-1, 0, 30}, {1500, 200, 20},
	} {
		if plan := must(kafka.Retain(threeSegments(c.millis, c.bytes)))(t); plan.Start != c.start {
			t.Errorf("%+v: starts at %d", c, plan.Start)
		}
	}
}

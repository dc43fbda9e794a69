package plugins_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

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

// newHost has a clock that stands still, so that every outcome is the same on every machine.
func newHost(t *testing.T, options plugins.Options) *plugins.Host {
	options.Clock = func() time.Duration { return 0 }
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
	wantError(t, partitioner.Place(placement("panic")), "panicked")
	for key, words := range map[string]string{
		"loop": "ran out of fuel", "sleep": "ran out of fuel", "panic": "panicked: no tenant  [2J",
		"hoard": "ran out of memory", "far": "answered 999", "world": "sees 0 1",
	} {
		wantError(t, partitioner.Place(placement("fine", key)), words)
	}
	checkLog(t, host)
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

// checkLog wants a panic's message and stack, although a flood came just before it.
func checkLog(t *testing.T, host *plugins.Host) {
	for _, line := range host.Log("p") {
		if stack := strings.Join(line.Stack, "\n"); line.Failed && strings.Contains(line.Text, "no tenant") {
			if !strings.Contains(stack, "main.place") || !strings.Contains(stack, "moody/main.go:") || strings.Contains(line.Text+stack, "\x1b") {
				t.Errorf("the panic is logged as %q with the stack\n%s", line.Text, stack)
			}
			return
		}
	}
	t.Errorf("the log has no panic: %+v", host.Log("p"))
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

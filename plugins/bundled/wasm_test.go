//go:build !race

package bundled_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"weir/core/policy"
	"weir/plugins"
)

var paramsToTry = map[string][]policy.Params{
	"interval": {{"ms": "7", "bytes": "5000"}, {"records": "40"}},
	"consumed": {{"max.ms": "4000"}, {"max.bytes": "2500"}, {"max.bytes": "2500", "drop.unread": "true"}},
}

func TestEveryPolicyAgreesWithItsWASM(t *testing.T) {
	host := plugins.NewHost(plugins.Options{})
	defer host.Close()
	for _, name := range slices.Sorted(maps.Keys(native)) {
		guest := must(host.Compile(name, buildGuest(t, name)))
		must(0, guest.Check())
		if !reflect.DeepEqual(guest.Info(), native[name].Info()) {
			t.Errorf("%s is %+v, and as WASM %+v", name, native[name].Info(), guest.Info())
		}
		for _, params := range append(paramsToTry[name], nil) {
			want, got := answers(t, native[name], params), answers(t, guest, params)
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("%s with %v: answer %d is %+v, and as WASM %+v", name, params, i, want[i], got[i])
				}
			}
		}
		guest.Close()
	}
}

func buildGuest(t *testing.T, name string) []byte {
	path := filepath.Join(t.TempDir(), "guest.wasm")
	cmd := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-ldflags=-X main.name="+name, "-o", path, "./guest")
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return must(os.ReadFile(path))
}

// answers puts a module through seeded input of its kind, and fails if a decision on the produce path allocates.
func answers(t *testing.T, module policy.Module, params policy.Params) (got []any) {
	random, hot := rand.New(rand.NewPCG(5, 6)), func() {}
	switch module.Info().Kind {
	case policy.KindPartitioner:
		partitioner := must(module.Partitioner(params))
		for range 100 {
			p := randomPlacement(random)
			hot = func() { must(0, partitioner.Place(p)) }
			hot()
			for _, answer := range p.Answers {
				got = append(got, answer)
			}
		}
	case policy.KindFlush:
		flush := must(module.Flush(params))
		hot = func() { must(flush.Decide(policy.Unsynced{Bytes: 1})) }
		for range 5000 {
			got = append(got, must(flush.Decide(policy.Unsynced{
				Bytes: random.Int64N(10_000), Records: random.Int64N(80), Age: time.Duration(random.Int64N(2e9)), Acks: int16(random.IntN(3) - 1),
			})))
		}
	case policy.KindRetention:
		retention := must(module.Retention(params))
		for range 5000 {
			got = append(got, must(retention.Retain(randomPartition(random))))
		}
	}
	if allocations := testing.AllocsPerRun(50, hot); allocations > 0 {
		t.Errorf("a call allocates %v times", allocations)
	}
	return got
}

func randomPlacement(random *rand.Rand) *policy.Placement {
	p := &policy.Placement{Partitions: 1 + random.Int32N(1<<random.IntN(20)), Previous: 1 + random.Int32N(64), Answers: make([]int32, 600)}
	for range p.Answers {
		key := make([]byte, random.IntN(40))
		for i := range key {
			key[i] = byte(random.Uint32())
		}
		p.Keys, p.Homes = append(p.Keys, key), append(p.Homes, random.Int32N(min(p.Partitions, p.Previous)+1)-1)
	}
	return p
}

package languages

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"weir/core/policy"
	"weir/sdk"
	"weir/tests/harness"
)

// probes are plugins whose answers depend on all that their SDK hands them, and are the same in every language.
var probes = map[string]struct{ source, target, register string }{
	"go":   {"probe.go", "main.go", "func init() { sdk.RegisterSetup(%s) }"},
	"rust": {"probe.rs", "src/lib.rs", "weir::register!(%s);"},
	"c":    {"probe.c", "plugin.c", "WEIR_REGISTER(%s);"},
}

func buildProbe(t *testing.T, kind policy.Kind, language string) []byte {
	author, probe := newProject(t, kind, language), probes[language]
	source := fmt.Appendf(harness.ReadFile(t, "testdata/"+probe.source), probe.register+"\n", kind)
	harness.Must(t, os.WriteFile(filepath.Join(author.dir, probe.target), source, 0o600))
	author.run("weir plugin build")
	return harness.ReadFile(t, filepath.Join(author.dir, "mine.wasm"))
}

// fold is how a probe makes one number of many.
func fold(numbers ...int64) (sum int64) {
	for _, number := range numbers {
		sum = sum*31 + number
	}
	return sum & math.MaxInt64
}

func randomBytes(random *rand.Rand, length int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// randomRecord has fields that are null, empty, or long enough for a varint of two bytes.
func randomRecord(random *rand.Rand) sdk.Record {
	field := func() []byte { return [][]byte{nil, {}, randomBytes(random, random.IntN(200))}[random.IntN(3)] }
	record := sdk.Record{Key: field(), Value: field()}
	for range random.IntN(4) {
		record = record.WithHeader([]string{"tenant", "région", "ten", ""}[random.IntN(4)], field())
	}
	return record
}

// probeKey is the order key that a probe derives.
func probeKey(record sdk.Record, header string) []byte {
	for _, key := range [][]byte{record.Header(header), record.Key} {
		if key != nil {
			return key
		}
	}
	return record.Value
}

func sameBytes(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

//go:build !compat

package languages

import (
	"testing"

	"weir/tests/harness"
)

var tested = []string{"go"}

func TestMain(m *testing.M) {
	stayOffline()
	harness.Main(m)
}

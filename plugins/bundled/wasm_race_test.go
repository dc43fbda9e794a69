//go:build race

package bundled_test

import (
	"os/exec"
	"strings"
	"testing"
)

// The race detector makes wazero's compiler ten times slower, and this test has nothing for it to find.
func TestEveryPolicyAgreesWithItsWASM(t *testing.T) {
	output, err := exec.Command("go", "test", "-race=false", "-count=1", "-v", "-run", t.Name(), ".").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, output)
	}
}

package harness

import (
	"context"
	"testing"
	"time"

	"weir/tests/harness/proc"
)

// Context returns a context for one step of a test. It ends with the test, or
// after so long that the step must be hanging.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), proc.Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually calls ok until it returns true, and fails the test if it never does.
func Eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for began := time.Now(); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > proc.Patience {
			t.Fatalf("gave up after %v waiting for: %s", proc.Patience, what)
		}
	}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

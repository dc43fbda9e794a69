// Package tests checks the weir binary from outside, through real clients.
package tests

import (
	"testing"

	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

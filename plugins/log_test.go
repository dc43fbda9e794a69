package plugins

import (
	"fmt"
	"strings"
	"testing"

	"weir/core/policy"
)

func TestLogsAreBounded(t *testing.T) {
	host := NewHost(Options{})
	for i := range 10_000 {
		host.logs.add("chatty", policy.LogLine{Text: fmt.Sprint(strings.Repeat("x", 100), i)})
	}
	lines := host.Log("chatty")
	if len(lines) < 100 || len(lines) > ringBytes/100 || !strings.HasSuffix(lines[len(lines)-1].Text, "x9999") {
		t.Errorf("%d lines are kept, and the last is %+v", len(lines), lines[len(lines)-1])
	}
	for i := range maxRings {
		host.logs.add(fmt.Sprint(i), policy.LogLine{})
	}
	if len(host.logs.rings) != maxRings || host.Log("chatty") != nil || host.Log("0") == nil {
		t.Errorf("%d plugins have a log, and the one silent for longest should have lost its own", len(host.logs.rings))
	}
}

package policies

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/policy"
	"weir/sdk/abi"
	"weir/tests/harness"
	"weir/tests/harness/tiny"
)

// badKey is longer than any that the load check tries.
var badKey = strings.Repeat("k", 77)

// moody is a partitioner that runs code if it is asked about badKey alone.
func moody(code, text string) []byte {
	return tiny.Plugin{Kind: abi.KindPartitioner, Text: text, Code: tiny.ByLength(0) + tiny.When(tiny.LengthAt, 20+len(badKey), code)}.Bytes()
}

// withText calls an import with a plugin's text.
func withText(function, text string) string {
	return tiny.Int32(tiny.TextAt) + tiny.Int32(len(text)) + "\x10" + function
}

func TestModulesThatAreRefusedLeaveTheRunningVersion(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	s.load("mine", salted(5))
	s.CreateTopic("t", 16, "partitioner=mine")
	with := func(code string, sections map[byte]string) []byte {
		return tiny.Plugin{Kind: abi.KindPartitioner, Code: code, Sections: sections}.Bytes()
	}
	const counter = 64
	counting := tiny.Int32(counter) + tiny.Load(counter) + "\x41\x01\x6a\x36\x02\x00" + // one more with each call
		tiny.Int32(tiny.ReplyAt) + tiny.Load(counter) + tiny.Load(tiny.RequestAt) + "\x70\x36\x02\x00"
	for words, wasm := range map[string][]byte{
		"ran out of fuel":               with(tiny.Forever, nil),
		"ran out of stack":              with(tiny.Recurse, nil),
		"ran out of memory":             with(tiny.Hoard, nil),
		"a table of":                    with("", map[byte]string{4: "\x01\x70\x00\xff\xff\x7f"}),
		"while starting":                with(tiny.Trap, map[byte]string{8: "\x02"}),
		"answered 1, but":               with(tiny.Store(tiny.ReplyAt, 1), nil),
		"must follow from the argument": with(counting, nil),
		"cut short":                     salted(1)[:90],
		"larger than the limit":         make([]byte, policy.MaxModuleBytes+1),
		"is a flush plugin":             flushing(0, true, ""),
		`imports "sock_send"`: with("", map[byte]string{
			2: "\x01" + tiny.Sized("wasi_snapshot_preview1") + tiny.Sized("sock_send") + "\x00\x00", 3: "\x01\x01", 10: "\x01" + tiny.Sized("\x00\x00\x0b"),
		}),
	} {
		contains(t, s.refused("plugin", "load", writeFile(t, t.TempDir(), "mine.wasm", wasm)), words)
		equal(t, "the version after a module that "+words, s.saltOf("t"), 5)
	}
	_, err := s.admin.LoadPlugin(harness.Context(t), "mine", make([]byte, policy.MaxModuleBytes+1)) // past the command's own check
	contains(t, fmt.Sprint(err), "larger than the limit")
	contains(t, s.run("plugin", "logs", "mine"), "FAILED: it ran out of stack")
}

func TestFailuresAreContainedAndNamedInTheReply(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	s.load("mine", salted(0))
	s.CreateTopic("t", 4, "partitioner=mine")
	const text = "no such \x1b[2Jtenant"
	cases := map[string][]byte{
		"ran out of fuel":           moody(tiny.Forever, ""),
		"ran out of stack":          moody("\x20\x00\x1a"+tiny.Recurse, ""),
		"ran out of memory":         moody(tiny.Hoard, ""),
		"trapped: unreachable":      moody(tiny.GrowTable, ""),
		"out of bounds memory":      moody(tiny.Store(100<<20, 1), ""),
		"answered 4, but":           moody(tiny.Store(tiny.ReplyAt, 4), ""),
		"answered -1, but":          moody(tiny.Store(tiny.ReplyAt, -1), ""),
		"does not follow the ABI":   moody(tiny.Store(tiny.RequestAt+8, 2), ""),
		"failed: no such  [2Jtenan": moody(withText("\x01", text), text),
	}
	for words, wasm := range cases {
		s.load("mine", wasm)
		message, err := s.produce("t", batchOf(1, []byte(badKey), nil, time.Now()))
		equal(t, "the error of a plugin that "+words, err, error(kerr.InvalidRecord))
		contains(t, message, `plugin "mine"`, words)
		s.mustProduce("t", 1, "good")
		contains(t, s.run("plugin", "logs", "mine"), words)
	}
	s.Kill()
	s = s.restart()
	equal(t, "stored records", len(s.Stored("t")), len(cases))
}

func TestAFloodOfLogLinesIsCutShort(t *testing.T) {
	t.Parallel()
	s := serve(t, harness.Options{})
	const text = "chatter\x1b[2J"
	s.load("chatty", tiny.Plugin{Kind: abi.KindFlush, Text: text, Code: onThreeRecords(tiny.Repeat(2000, withText("\x00", text)))}.Bytes())
	s.CreateTopic("t", 1, "flush.policy=chatty")
	s.mustProduce("t", 3, "k")
	lines := decode[[]policy.LogLine](t, s.run("plugin", "logs", "chatty", "--json"))
	if len(lines) > 100 || strings.Count(s.Log(), "chatter") > 100 || strings.Contains(s.Log(), "\x1b") {
		t.Errorf("%d lines are kept, and the broker's log is:\n%s", len(lines), s.Log())
	}
	contains(t, s.run("plugin", "logs", "chatty"), "chatter [2J", "logs too fast")
	contains(t, s.refused("plugin", "logs", "nobody"), "there is no plugin")
}

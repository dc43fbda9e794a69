package plugins

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"weir/core/policy"
)

const (
	// Failures have a rate of their own, so that chatter cannot hide them.
	linesPerSecond    = 20
	failuresPerSecond = 4
	// ringBytes is how much of one plugin's log is kept, and lineOverheadBytes what each line counts for beside its text.
	ringBytes         = 128 << 10
	lineOverheadBytes = 128
	// maxRings bounds the names that have a log, since a name gets one even if its module is refused.
	maxRings = 256
)

// logs keeps the latest lines of each plugin, across its versions.
type logs struct {
	mutex sync.Mutex
	last  int64
	rings map[string]*ring
}

type ring struct {
	lines []policy.LogLine
	bytes int
}

func weightOf(line policy.LogLine) int {
	weight := lineOverheadBytes + len(line.Text)
	for _, frame := range line.Stack {
		weight += len(frame) + lineOverheadBytes/8
	}
	return weight
}

func (l *logs) add(name string, line policy.LogLine) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r := l.rings[name]
	if r == nil {
		r = l.newRing(name)
	}
	l.last++
	line.Number = l.last
	r.lines, r.bytes = append(r.lines, line), r.bytes+weightOf(line)
	for r.bytes > ringBytes && len(r.lines) > 1 {
		r.bytes -= weightOf(r.lines[0])
		r.lines[0], r.lines = policy.LogLine{}, r.lines[1:]
	}
}

// newRing makes room, if it must, at the cost of the plugin that has been silent for longest.
func (l *logs) newRing(name string) *ring {
	if l.rings == nil {
		l.rings = map[string]*ring{}
	}
	if len(l.rings) == maxRings {
		latest := func(name string) int64 { return l.rings[name].lines[len(l.rings[name].lines)-1].Number }
		delete(l.rings, slices.MinFunc(slices.Collect(maps.Keys(l.rings)), func(a, b string) int { return int(latest(a) - latest(b)) }))
	}
	l.rings[name] = &ring{}
	return l.rings[name]
}

// Log implements policy.Host.
func (h *Host) Log(name string) []policy.LogLine {
	h.logs.mutex.Lock()
	defer h.logs.mutex.Unlock()
	if r := h.logs.rings[name]; r != nil {
		return slices.Clone(r.lines)
	}
	return nil
}

// ForgetLog implements policy.Host.
func (h *Host) ForgetLog(name string) {
	h.logs.mutex.Lock()
	defer h.logs.mutex.Unlock()
	delete(h.logs.rings, name)
}

// guestLog is the log of one module. It drops what comes too fast, and says so.
type guestLog struct {
	all             *logs
	name, hash      string
	logger          *slog.Logger
	lines, failures rate
	usage           usage
}

func (l *logs) open(name string, wasm []byte, logger *slog.Logger) *guestLog {
	hash := sha256.Sum256(wasm)
	return &guestLog{all: l, name: name, hash: hex.EncodeToString(hash[:]), logger: logger.With("plugin", name)}
}

// rate counts the events of the current second.
type rate struct {
	mutex  sync.Mutex
	second time.Time
	count  int
}

func (r *rate) next() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if now := time.Now(); now.Sub(r.second) >= time.Second {
		r.second, r.count = now, 0
	}
	r.count++
	return r.count
}

func (l *guestLog) keep(line policy.LogLine) {
	line.Time, line.Hash = time.Now(), l.hash
	l.all.add(l.name, line)
}

func (l *guestLog) printed(text output) {
	for line := range bytes.Lines(text) {
		count := l.lines.next()
		if count == linesPerSecond+1 {
			l.logger.Warn("a plugin logs too fast, so lines are dropped", "lines_per_second", linesPerSecond)
			l.keep(policy.LogLine{Text: "(it logs too fast, so lines are dropped)"})
		}
		if count > linesPerSecond {
			return
		}
		safe := excerpt(string(line))
		l.logger.Info("plugin output", "line", safe)
		l.keep(policy.LogLine{Text: safe})
	}
}

// failed logs a trap with all that the guest printed, which for Go includes its stack, and with the runtime's trace.
func (l *guestLog) failed(cause error, text output, trace string) {
	if l.failures.next() > failuresPerSecond {
		return
	}
	trace = trace[:min(len(trace), maxOutputBytes)]
	l.logger.Warn("a plugin failed", "error", cause, "output", string(text), "trace", trace)
	_, frames, _ := strings.Cut(trace, "\n")
	frames, _, _ = strings.Cut(frames, "Go runtime stack trace")
	var stack []string
	for line := range strings.Lines(string(text) + "\n" + frames) {
		if safe := excerpt(line); safe != "" {
			stack = append(stack, strings.Repeat("  ", min(len(line)-len(strings.TrimLeft(line, "\t")), 2))+safe)
		}
	}
	l.keep(policy.LogLine{Text: cause.Error(), Failed: true, Stack: stack})
}

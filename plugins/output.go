package plugins

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// maxOutputBytes is how much of what one call prints is kept.
	maxOutputBytes = 8 << 10
	// maxExcerptBytes is how much of a plugin's text goes into an error or one line of the log.
	maxExcerptBytes = 512
	linesPerSecond  = 20
)

// output is what a guest has printed in the call at hand. A long text loses its start, since a panic comes last.
type output []byte

func (o *output) write(text []byte) {
	if len(*o)+len(text) > 2*maxOutputBytes {
		text = text[max(0, len(text)-maxOutputBytes):]
		*o = append((*o)[:0], (*o)[max(0, len(*o)-maxOutputBytes):]...)
	}
	*o = append(*o, text...)
}

// lastWords returns the line with which Go's runtime reported a panic or a fatal error, or "".
func (o output) lastWords() string {
	for line := range bytes.Lines(o) {
		if message, found := bytes.CutPrefix(line, []byte("panic: ")); found {
			return "panicked: " + excerpt(string(message))
		}
		if message, found := bytes.CutPrefix(line, []byte("fatal error: ")); found {
			return "crashed: " + excerpt(string(message))
		}
	}
	return ""
}

// guestLog is the log of one module. It drops what comes too fast, and says so.
type guestLog struct {
	logger *slog.Logger

	mutex  sync.Mutex
	second time.Time
	lines  int
}

func newGuestLog(logger *slog.Logger) *guestLog { return &guestLog{logger: logger} }

func (l *guestLog) admit() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if now := time.Now(); now.Sub(l.second) >= time.Second {
		l.second, l.lines = now, 0
	}
	l.lines++
	if l.lines == linesPerSecond+1 {
		l.logger.Warn("a plugin logs too fast, so lines are dropped", "lines_per_second", linesPerSecond)
	}
	return l.lines <= linesPerSecond
}

func (l *guestLog) printed(text output) {
	for line := range bytes.Lines(text) {
		if !l.admit() {
			return
		}
		l.logger.Info("plugin output", "line", excerpt(string(line)))
	}
}

// failed logs a trap with all that the guest printed, which for Go includes its stack, and with the runtime's trace.
func (l *guestLog) failed(cause error, text output, trace string) {
	if l.admit() {
		l.logger.Warn("a plugin failed", "error", cause, "output", string(text), "trace", trace[:min(len(trace), maxOutputBytes)])
	}
}

// excerpt makes a plugin's text short, and safe for one line of a terminal.
func excerpt(text string) string {
	if len(text) > maxExcerptBytes {
		text = text[:maxExcerptBytes] + "..."
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}

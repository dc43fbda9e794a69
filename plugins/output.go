package plugins

import (
	"bytes"
	"strings"
	"unicode"
)

const (
	// maxOutputBytes is how much of what one call prints is kept.
	maxOutputBytes = 8 << 10
	// maxExcerptBytes is how much of a plugin's text goes into an error or one line of the log.
	maxExcerptBytes = 512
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

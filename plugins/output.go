package plugins

import (
	"strings"
	"unicode"
)

// printable makes a plugin's text safe for one line of a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

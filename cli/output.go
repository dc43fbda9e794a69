// Package cli is what the commands do and print. They are only clients of a broker.
package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// Output is where a command writes. Out gets its result and nothing else; Err gets progress and warnings.
type Output struct {
	Out, Err io.Writer
	JSON     bool
}

// Print writes a command's result: as JSON if that was asked for, and otherwise as whatever text puts on the page.
func (o Output) Print(result any, text func(*Page)) error {
	var page Page
	if o.JSON {
		if err := page.json(result); err != nil {
			return err
		}
	} else {
		text(&page)
	}
	_, err := page.text.WriteTo(o.Out)
	return err
}

// Note tells the user something that is not part of the result.
func (o Output) Note(format string, args ...any) {
	fmt.Fprintln(o.Err, Printable(fmt.Sprintf(format, args...)))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Page collects text for a terminal. Nothing that is put on it can move the cursor or start a line of its own.
type Page struct {
	text bytes.Buffer
}

// Line adds one line.
func (p *Page) Line(format string, args ...any) {
	p.text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
}

// Gap adds an empty line, unless the page is empty.
func (p *Page) Gap() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

// Table is rows of cells. The first is usually the heading.
type Table [][]any

// Row adds a row. Cells are printed as by fmt.Print.
func (t *Table) Row(cells ...any) { *t = append(*t, cells) }

// Table adds a table, with its columns lined up.
func (p *Page) Table(table Table) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range table {
		for _, cell := range row {
			fmt.Fprint(columns, Printable(fmt.Sprint(cell)), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder does not fail
	for line := range strings.Lines(aligned.String()) {
		p.text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// json also escapes the characters that JSON allows in a string but a terminal would act on.
func (p *Page) json(value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	for _, r := range string(encoded) {
		if r == '\n' || strconv.IsPrint(r) {
			p.text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&p.text, `\u%04x`, unit)
		}
	}
	return p.text.WriteByte('\n')
}

// Printable replaces control characters, invisible characters and bytes that are not UTF-8 with Go's escapes.
func Printable(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if character := text[:size]; strconv.IsPrint(r) && utf8.ValidString(character) {
			safe.WriteString(character)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(character), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}

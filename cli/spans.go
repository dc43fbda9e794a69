package cli

import "fmt"

// mostRows is the longest that a table of partitions gets, unless every partition is asked for.
const mostRows = 32

// span is the partitions that share a row, from first up to but not including end.
type span struct{ first, end int }

func (s span) String() string {
	if s.end-s.first == 1 {
		return fmt.Sprint(s.first)
	}
	return fmt.Sprint(s.first, "-", s.end-1)
}

// within returns the items that a span covers. There may be fewer items than partitions.
func within[T any](s span, items []T) []T {
	return items[min(s.first, len(items)):min(s.end, len(items))]
}

// spans divides partitions into rows.
func spans(partitions int, all bool) []span {
	width := 1
	if !all {
		width = (partitions + mostRows - 1) / mostRows
	}
	var rows []span
	for first := 0; first < partitions; first += width {
		rows = append(rows, span{first, min(first+width, partitions)})
	}
	return rows
}

func (p *Page) explainSpans(rows []span) {
	if len(rows) < rows[len(rows)-1].end {
		p.Line("Each row adds up a range of partitions. --all shows every one.")
	}
}

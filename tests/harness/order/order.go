// Package order numbers each key's records and checks what a reader was given.
package order

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// Record is a key and a value, both plain text with no colon or line break.
// The value starts with the record's number among those of its key.
type Record struct {
	Key, Value string
}

// Keys returns count distinct keys that start with prefix.
func Keys(prefix string, count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = prefix + "-" + strconv.Itoa(i)
	}
	return keys
}

// Report counts what went wrong.
type Report struct {
	OutOfOrder int // first seen after a later record of their key
	Lost       int // made, but never seen
	Repeated   int // sightings after the first
	Foreign    int // seen, but never made
}

// Clean reports whether every record was seen once, and in order.
func (r Report) Clean() bool { return r == Report{} }

func (r Report) String() string {
	return fmt.Sprintf("%d out of order, %d lost, %d repeated, %d foreign", r.OutOfOrder, r.Lost, r.Repeated, r.Foreign)
}

// Checker makes records and is then shown them in the order of delivery. Its
// zero value works, and it is safe for concurrent use.
type Checker struct {
	// Padding is how many bytes are added to each value.
	Padding int

	mu     sync.Mutex
	keys   map[string]*history
	made   int
	report Report
}

type history struct {
	seen    []bool // by number
	highest int
}

// Next makes the key's next record.
func (c *Checker) Next(key string) Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys == nil {
		c.keys = map[string]*history{}
	}
	if c.keys[key] == nil {
		c.keys[key] = &history{}
	}
	h := c.keys[key]
	h.seen = append(h.seen, false)
	c.made++
	c.report.Lost++
	return Record{Key: key, Value: c.value(len(h.seen) - 1)}
}

func (c *Checker) value(number int) string {
	return strconv.Itoa(number) + strings.Repeat(".", c.Padding)
}

// Rounds makes that many records for each key, taking the keys in turn.
func (c *Checker) Rounds(keys []string, rounds int) []Record {
	records := make([]Record, 0, len(keys)*rounds)
	for range rounds {
		for _, key := range keys {
			records = append(records, c.Next(key))
		}
	}
	return records
}

// See notes that a reader was given the record.
func (c *Checker) See(record Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.keys[record.Key]
	number, err := strconv.Atoi(strings.TrimRight(record.Value, "."))
	switch {
	case h == nil || err != nil || number < 0 || number >= len(h.seen) || record.Value != c.value(number):
		c.report.Foreign++
	case h.seen[number]:
		c.report.Repeated++
	default:
		h.seen[number] = true
		c.report.Lost--
		if number < h.highest {
			c.report.OutOfOrder++
		}
		h.highest = max(h.highest, number)
	}
}

// Made returns how many records have been made.
func (c *Checker) Made() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.made
}

// Report judges what has been seen so far.
func (c *Checker) Report() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.report
}

package cli

import (
	"weir/core/broker"
	"weir/core/policy"
)

// deletion says what a plan's retention would do. Unless all is set, it shortens a long table.
func (p *Page) deletion(d broker.Deletion, all bool) {
	p.Gap()
	if d.Failure != "" {
		p.Line("Retention policy %s fails, and so would delete nothing: %s", d.Policy, d.Failure)
		return
	}
	var total policy.Effect
	full := 0
	table := Table{{"PARTITION", "START NOW", "START AFTER", "UNREAD", "DELETES", "KEEPS", "CAP"}}
	for i, e := range d.Partitions {
		total.To, total.Unread, total.Bytes = total.To+e.To-e.From, total.Unread+e.Unread, total.Bytes+e.Bytes
		if e.Full {
			full++
		}
		if all || i < mostRows {
			table.Row(e.Partition, e.From, e.To, number(e.Unread), byteSize(e.Bytes), byteSize(e.KeptBytes), capOf(e.CapBytes, e.Full))
		}
	}
	if total.To == 0 {
		p.Line("Retention policy %s would delete nothing now.", d.Policy)
	} else {
		p.Line("Retention policy %s would delete %s (about %s) now.", d.Policy, counted(total.To, "record"), byteSize(total.Bytes))
	}
	if total.Unread > 0 {
		p.Line("Some group has not yet read %s of them.", number(total.Unread))
	}
	if full > 0 {
		p.Line("Producers would be refused on %s, for being at the cap.", counted(full, "partition"))
	}
	if len(d.Partitions) > 0 {
		p.Gap()
		p.Table(table)
	}
	if hidden := len(d.Partitions) + 1 - len(table); hidden > 0 {
		p.Line("And %s. --all shows every one.", counted(hidden, "more partition"))
	}
}

func capOf(bytes int64, full bool) string {
	switch {
	case bytes == 0:
		return "none"
	case full:
		return byteSize(bytes) + ", full"
	}
	return byteSize(bytes)
}

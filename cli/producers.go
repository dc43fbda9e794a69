package cli

import (
	"fmt"
	"slices"

	"weir/core/broker"
	"weir/protocol/admin"
)

const customHash = "custom"

// producers lists first those that need attention.
func (p *Page) producers(t admin.Topic, all bool) {
	var notable, others Table
	for _, producer := range t.Producers {
		var id, count any = producer.ProducerID, producer.Count
		if producer.ProducerID < 0 {
			id = "-"
		}
		rows, note := &notable, ""
		switch {
		case producer.Hash == customHash:
			count, note = "-", "cannot be aligned"
		case int(producer.Count) < len(t.Partitions):
			note = "still on an old count"
		default:
			rows = &others
		}
		rows.Row(id, producer.ClientID, producer.Host, producer.Hash, count, ago(producer.LastSeen), note)
	}
	rows := slices.Concat(notable, others)
	if len(rows) == 0 || t.Current().Plugin == "" {
		return
	}
	if !all {
		rows = rows[:min(len(rows), mostRows)]
	}
	p.Gap()
	p.Table(append(Table{{"PRODUCER", "CLIENT", "HOST", "HASH", "COUNT", "LAST SEEN"}}, rows...))
	if left := len(t.Producers) - len(rows); left > 0 {
		p.Line("--all shows %s. %s in all are on an old count or cannot be aligned.", counted(left, "more producer"), number(len(notable)))
	}
}

// customProducers returns the producers whose lanes fit no stock client's hash. Those that the stored records alone
// give away are known only by their ids.
func customProducers(plan broker.Plan) []broker.ProducerInfo {
	custom, named := []broker.ProducerInfo{}, map[int64]bool{}
	for _, producer := range plan.Producers {
		if producer.Hash == customHash {
			custom, named[producer.ProducerID] = append(custom, producer), true
		}
	}
	if plan.Keys != nil {
		for _, id := range plan.Keys.Custom {
			if !named[id] {
				custom = append(custom, broker.ProducerInfo{ProducerID: id, Hash: customHash})
			}
		}
	}
	return custom
}

// warnOfCustom writes nothing if there are no such producers.
func warnOfCustom(line func(format string, args ...any), custom []broker.ProducerInfo) {
	if len(custom) == 0 {
		return
	}
	line("Warning: these producers choose partitions by no stock client's hash, so they cannot be aligned.")
	line("Their records may be stored out of order when they learn a new partition count, unless they are stopped for the growth.")
	for _, producer := range custom[:min(len(custom), mostRows)] {
		name := fmt.Sprint("producer ", producer.ProducerID)
		if producer.ProducerID < 0 {
			name = "a producer without an id"
		}
		if producer.Host != "" {
			name += fmt.Sprintf(", client %s on %s", producer.ClientID, producer.Host)
		}
		line("  %s", name)
	}
	if left := len(custom) - mostRows; left > 0 {
		line("  and %s more, which --json lists", number(left))
	}
}

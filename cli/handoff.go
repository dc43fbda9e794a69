package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/broker"
)

// ListHandoffs prints the groups that wait, on the topic if one is given, and otherwise on any.
func (r Remote) ListHandoffs(ctx context.Context, topic ...string) error {
	waits, err := r.Client.Handoffs(ctx, topic...)
	if err != nil {
		return advise(err)
	}
	return r.Print(waits, func(page *Page) {
		if len(waits) == 0 {
			page.Line("No group waits.")
			return
		}
		page.Table(handoffTable(waits))
		page.Gap()
		page.Line("A group goes on by itself once it has committed those offsets.")
		page.Line("`weir handoff release TOPIC GROUP` lets it go on now, and see moved keys out of order.")
	})
}

func handoffTable(waits []broker.Handoff) Table {
	table := Table{{"TOPIC", "GROUP", "GENERATION", "SINCE", "WAITS FOR"}}
	for _, wait := range waits {
		who := []any{wait.Topic, wait.Group, wait.Generation, ago(wait.Since)}
		for i, behind := range wait.Behind {
			if i == mostListed {
				table.Row(append(who, "and "+counted(len(wait.Behind)-i, "more partition"))...)
				break
			}
			position := "has no commit"
			if behind.Position >= 0 {
				position = fmt.Sprint("is at ", behind.Position)
			}
			table.Row(append(who, fmt.Sprintf("offset %d of partition %d (%s)", behind.Cut, behind.Partition, position))...)
			who = []any{"", "", "", ""}
		}
	}
	return table
}

// ReleaseHandoff lets a group past every cut that a topic has had.
func (r Remote) ReleaseHandoff(ctx context.Context, topic, group string) error {
	released, err := r.Client.ReleaseHandoff(ctx, topic, group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return fmt.Errorf("%w\n`weir handoff list` shows the groups that wait", err)
	} else if err != nil {
		return advise(err)
	}
	return r.Print(released, func(page *Page) {
		page.Line("Released group %s on topic %s, up to generation %d. It may see moved keys out of order.", group, topic, released.Generation)
	})
}

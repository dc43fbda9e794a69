package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"weir/protocol/admin"
)

// Progress is first shown after firstReport. The gaps then double, up to longestGap.
const (
	firstReport = 250 * time.Millisecond
	longestGap  = 4 * time.Second
)

// report notes what status says, whenever that changes, until stop is called. Quick work prints nothing.
func (o Output) report(ctx context.Context, status func(context.Context) string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		last := ""
		for gap := firstReport; ; gap = min(2*gap, longestGap) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(gap):
			}
			if now := status(ctx); now != "" && now != last {
				o.Note("%s...", now)
				last = now
			}
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}

// reportReading is report for work that reads a whole topic.
func (o Output) reportReading(ctx context.Context, t admin.Topic) (stop func()) {
	return o.report(ctx, func(context.Context) string {
		return fmt.Sprintf("Reading topic %s (%s)", t.Name, byteSize(t.Summary().Bytes))
	})
}

// progressOf says what a topic's change is doing.
func progressOf(t admin.Topic) string {
	text := "preparing the cut"
	switch c := t.Change; {
	case c.Read < c.Total:
		text = fmt.Sprintf("learning where keys live, %d%% (%s of %s)", 100*c.Read/c.Total, number(c.Read), counted(c.Total, "record"))
	case t.HeldRecords > 0:
		text = "waiting for " + counted(t.HeldRecords, "held record") + " to be stored"
	}
	if t.Change.Queued > 0 {
		text += ", with " + counted(t.Change.Queued, "more change") + " queued"
	}
	return text
}

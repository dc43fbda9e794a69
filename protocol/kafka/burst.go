package kafka

// A burst ends at this size, and the pipeline's goroutine takes it, so that a steady stream is read while it is synced.
const burstBytes = 512 << 10

// burst is the Produce requests that the reading goroutine syncs itself, once it has read all that has arrived. Where a
// sync is quick, waking another thread for it costs about as much, and that thread would sync the first request alone.
//
// Nobody else sees to these requests, so the reader must end the burst before it waits for the client or for memory,
// and before slow work. The pipeline is empty for as long as there is a burst.
type burst struct {
	calls []*produceCall
	bytes int
	// handOn is handOnBurst, bound once so that passing it allocates nothing.
	handOn func()
}

// inspector tells how many bytes a socket has received that have not been read.
type inspector interface{ unread() int }

// joinBurst reports whether it has taken a call.
func (c *conn) joinBurst(call *produceCall) bool {
	b := &c.burst
	if c.in.inspector == nil || c.throttle > 0 || len(b.calls)+1 >= fewRequests || b.bytes+call.size > burstBytes {
		return false
	}
	if !c.broker.SyncsPromptly(c.session, &call.request) || !c.pipeline.empty() {
		return false
	}
	b.calls, b.bytes = append(b.calls, call), b.bytes+call.size
	return true
}

// handOnBurst leaves the burst to the pipeline.
func (c *conn) handOnBurst() {
	c.pipeline.push(c.burst.calls...)
	c.burst.reset()
}

// answerBurstUnless answers the burst, unless the next so many bytes can be read without waiting.
func (c *conn) answerBurstUnless(needed int) {
	if len(c.burst.calls) > 0 && !c.in.has(needed) {
		c.answerBurst()
	}
}

func (c *conn) answerBurst() {
	c.pipeline.answerHere(c.burst.calls)
	c.burst.reset()
}

func (b *burst) reset() {
	clear(b.calls)
	b.calls, b.bytes = b.calls[:0], 0
}

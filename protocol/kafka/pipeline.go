package kafka

import "sync"

// A connection may have a few Produce requests of any likely size in flight, or many tiny ones:
// librdkafka sends one for each partition.
const (
	fewRequests      = 16
	fewRequestsBytes = 64 << 20

	manyRequests      = 1024
	manyRequestsBytes = 4 << 20
)

// togetherBytes bounds the requests whose writing a reply waits for, in order to go out with theirs.
const togetherBytes = 1 << 20

// pipeline lets a connection read its next request while earlier Produce requests wait for the disk.
// Its goroutine starts when first needed, writes the replies in order, and retires when the connection goes quiet.
// All methods but run and answer are for the reading goroutine.
type pipeline struct {
	conn *conn
	pace pace // of the replies being written, behind which requests hold their buffers

	mutex    sync.Mutex
	work     sync.Cond // the queue has grown, or running was cleared
	progress sync.Cond // requests has fallen
	queue    []*produceCall
	requests int // queued or being answered
	bytes    int // of those requests
	running  bool
	runner   sync.WaitGroup
}

func (p *pipeline) open(c *conn) {
	p.conn = c
	p.work.L, p.progress.L = &p.mutex, &p.mutex
}

func (p *pipeline) empty() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.requests == 0
}

// awaitRoom returns once another request may be read, with the number in flight.
func (p *pipeline) awaitRoom() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for !p.hasRoom() {
		p.progress.Wait()
	}
	return p.requests
}

func (p *pipeline) hasRoom() bool {
	return p.requests < fewRequests && p.bytes < fewRequestsBytes || p.requests < manyRequests && p.bytes < manyRequestsBytes
}

// drain returns once every queued request has been answered.
func (p *pipeline) drain() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.requests > 0 {
		p.progress.Wait()
	}
}

func (p *pipeline) push(calls ...*produceCall) {
	if len(calls) == 0 {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.queue = append(p.queue, calls...)
	p.count(calls)
	if !p.running {
		p.running = true
		p.runner.Go(p.run)
	}
	p.work.Signal()
}

// answerHere answers calls on the reading goroutine. The pipeline must be empty.
func (p *pipeline) answerHere(calls []*produceCall) {
	p.mutex.Lock()
	p.count(calls)
	p.mutex.Unlock()
	p.answer(calls)
}

// count needs the mutex.
func (p *pipeline) count(calls []*produceCall) {
	for _, call := range calls {
		p.requests, p.bytes = p.requests+1, p.bytes+call.size
	}
}

// retire ends the goroutine of a drained pipeline.
func (p *pipeline) retire() {
	p.mutex.Lock()
	p.running, p.queue = false, nil
	p.work.Signal()
	p.mutex.Unlock()
	p.runner.Wait()
}

func (p *pipeline) run() {
	var calls []*produceCall
	for {
		p.mutex.Lock()
		for len(p.queue) == 0 && p.running {
			p.work.Wait()
		}
		calls, p.queue = p.queue, calls[:0]
		p.mutex.Unlock()
		if len(calls) == 0 {
			return
		}
		p.answer(calls)
		clear(calls)
	}
}

// answer finishes every call, also on a dead connection. A reply shares a write with the next if that is ready.
func (p *pipeline) answer(calls []*produceCall) {
	requests, bytes := 0, 0
	for i, call := range calls {
		if requests == 0 {
			commitTogether(calls[i:])
		}
		requests, bytes = requests+1, bytes+call.size
		err := p.conn.finishProduce(call)
		if err == nil && i+1 < len(calls) && calls[i+1].request.Ready() {
			continue
		}
		p.pace.begin(len(p.conn.out.pending))
		if err = p.conn.flushThen(err); err != nil {
			p.conn.abort(err)
		}
		p.pace.end()
		p.mutex.Lock()
		p.requests -= requests
		p.bytes -= bytes
		p.progress.Signal()
		p.mutex.Unlock()
		requests, bytes = 0, 0
	}
}

// commitTogether writes the last of the first few calls that need no sync. That commits them all with one write to
// the journal, so their replies share a write too.
func commitTogether(calls []*produceCall) {
	count, bytes := 0, 0
	for _, call := range calls {
		if bytes += call.size; bytes > togetherBytes || call.request.WaitsForSync() {
			break
		}
		count++
	}
	if count > 1 {
		calls[count-1].request.Write()
	}
}

// flushThen sends the pending replies, which are owed even if failure is about to close the connection.
func (c *conn) flushThen(failure error) error {
	if err := c.out.flush(); failure == nil {
		return err
	}
	return failure
}

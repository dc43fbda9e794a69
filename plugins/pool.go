package plugins

import (
	"runtime"
	"sync"
)

// pool lends out instances that have one set of parameters. It starts them as callers overlap, up to one a processor.
type pool struct {
	start func() (*instance, error)
	// users counts the policies that share the pool, under the lock of their wasmCode.
	users int

	mutex    sync.Mutex
	returned sync.Cond
	idle     []*instance
	lent     int
	limit    int
	closed   bool
}

// newPool starts the first instance at once, so that the plugin can refuse its parameters.
func newPool(start func() (*instance, error)) (*pool, error) {
	first, err := start()
	if err != nil {
		return nil, err
	}
	p := &pool{start: start, idle: []*instance{first}, limit: runtime.GOMAXPROCS(0)}
	p.returned.L = &p.mutex
	return p, nil
}

// use runs work on an instance with an empty request. If that fails, it tries once more on a fresh instance, because
// the fault may lie in the old one's state: a guest's own garbage collection can use up one call's fuel.
func (p *pool) use(work func(*instance) error) (err error) {
	in, open := p.borrow()
	if !open {
		return errClosed
	}
	defer func() { p.giveBack(in) }()
	for range 2 {
		if in == nil {
			if in, err = p.start(); err != nil {
				return err
			}
		}
		in.request = in.request[:0]
		if err = work(in); err == nil {
			return nil
		}
		in.close()
		in = nil
	}
	return err
}

// borrow takes a place among the running calls. The instance is nil if the caller has to start one.
func (p *pool) borrow() (in *instance, open bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.lent == p.limit && !p.closed {
		p.returned.Wait()
	}
	if p.closed {
		return nil, false
	}
	p.lent++
	if last := len(p.idle) - 1; last >= 0 {
		in, p.idle = p.idle[last], p.idle[:last]
	}
	return in, true
}

func (p *pool) giveBack(in *instance) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if in != nil {
		p.idle = append(p.idle, in)
	}
	p.lent--
	p.returned.Broadcast()
}

// close waits for the calls under way, since their memory is about to be unmapped.
func (p *pool) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	for p.lent > 0 {
		p.returned.Wait()
	}
	for _, in := range p.idle {
		in.close()
	}
	p.idle = nil
}

package plugins

import (
	"errors"
	"fmt"
	"sync"

	"weir/sdk"
	"weir/sdk/abi"
)

// wasmCode is a plugin in WASM form. Topics that give it the same parameters share one pool of instances.
type wasmCode struct {
	host        *Host
	log         *guestLog
	compiled    *compiled
	description sdk.Description

	mutex sync.Mutex
	// pools are keyed by their Configure request. The map is nil once the code is closed.
	pools map[string]*pool
}

var errMalformed = errors.New("gave a reply that does not follow the ABI")

func (c *wasmCode) load(wasm []byte) (err error) {
	if c.compiled, err = c.host.compile(wasm); err != nil {
		return err
	}
	if err := c.compiled.checkExports(); err != nil {
		return err
	}
	if err := c.compiled.link(); err != nil {
		return err
	}
	if err := c.describe(); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return checkDescription(c.description)
}

func (c *wasmCode) describe() error {
	in, err := startInstance(c.compiled, c.log, c.host.options.Clock)
	if err != nil {
		return err
	}
	defer in.close()
	reply, err := in.ask(abi.Describe, maxFuel)
	if err != nil {
		return err
	}
	if c.description = reply.Description(); !reply.Done() {
		return errMalformed
	}
	return nil
}

func (c *wasmCode) configure(values sdk.Values) (runner, error) {
	var request abi.Writer
	for _, param := range c.description.Params {
		request.Value(values[param.Name])
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.pools == nil {
		return nil, fmt.Errorf("it %w", errClosed)
	}
	key := string(request)
	shared := c.pools[key]
	if shared == nil {
		var err error
		if shared, err = newPool(func() (*instance, error) { return c.startConfigured(request) }); err != nil {
			return nil, fmt.Errorf("it %w", err)
		}
		c.pools[key] = shared
	}
	shared.users++
	return &guest{pool: shared, release: sync.OnceFunc(func() { c.release(key, shared) })}, nil
}

func (c *wasmCode) startConfigured(request abi.Writer) (*instance, error) {
	in, err := startInstance(c.compiled, c.log, c.host.options.Clock)
	if err != nil {
		return nil, err
	}
	in.request = append(in.request, request...)
	reply, err := in.ask(abi.Configure, maxFuel)
	if refusal := reply.Rest(); len(refusal) > 0 {
		err = errors.New("refuses to start: " + excerpt(string(refusal)))
	}
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (c *wasmCode) release(key string, shared *pool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if shared.users--; shared.users == 0 {
		shared.close()
		delete(c.pools, key)
	}
}

func (c *wasmCode) close() {
	c.host.forget(c)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, shared := range c.pools {
		shared.close()
	}
	if c.pools != nil && c.compiled != nil {
		c.compiled.close()
	}
	c.pools = nil
}

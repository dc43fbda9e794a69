package kafka

// How a connection comes by its principal: from the client's certificate, from SASL, or not at all.

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"weir/core/access"
)

const (
	// loginTimeout is how long a client has, from when it connects, to finish TLS and SASL.
	loginTimeout = 15 * time.Second
	// maxLoginBytes bounds a frame from a client that has not logged in.
	maxLoginBytes = 8 << 10
)

var errLoginTimeout = fmt.Errorf("the client did not log in within %s", loginTimeout)

// login is the progress of a connection that has yet to finish SASL.
type login struct {
	// step is nil until a handshake has chosen the mechanism.
	step saslStep
	// bare is set after SaslHandshake v0, when the tokens come in frames of their own, with no header.
	bare    bool
	done    bool
	refusal error
}

// logIn returns nil once the connection may be served.
func (c *conn) logIn() error {
	secure, isTLS := c.socket.(*tls.Conn)
	if !isTLS && c.login == nil {
		return c.in.armTick()
	}
	deadline := time.AfterFunc(loginTimeout, func() { c.abort(errLoginTimeout) })
	defer deadline.Stop()
	if isTLS {
		if err := secure.HandshakeContext(c.ctx); err != nil {
			return fmt.Errorf("the TLS handshake failed: %w", err)
		}
		if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
			c.session.LogIn(access.SubjectName(chains[0][0].RawSubject), false)
		}
	}
	if err := c.in.armTick(); err != nil || c.login == nil {
		return err
	}
	for !c.login.done {
		serve := c.serveRequest
		if c.login.bare {
			serve = c.serveBareToken
		}
		if err := errors.Join(serve(), c.login.refusal); err != nil {
			return err
		}
	}
	c.login = nil
	return nil
}

// screenStranger judges a frame from a client that has not logged in.
func (c *conn) screenStranger(h header, size int) error {
	if c.server.apis[h.key].right != access.Public {
		return fmt.Errorf("the client sent %s before it logged in: this listener needs SASL", h.key.Name())
	}
	return checkLoginSize(size)
}

func checkLoginSize(size int) error {
	if size < 0 || size > maxLoginBytes {
		return fmt.Errorf("the client sent a frame of %d bytes before it logged in, past the limit of %d", size, maxLoginBytes)
	}
	return nil
}

func (c *conn) serveBareToken() error {
	var prefix [sizeBytes]byte
	if err := c.in.fill(prefix[:]); err != nil {
		return err
	}
	size := int(int32(binary.BigEndian.Uint32(prefix[:])))
	if err := checkLoginSize(size); err != nil {
		return err
	}
	token := make([]byte, size)
	if err := c.in.fill(token); err != nil {
		return err
	}
	answer := c.takeToken(c.ctx, token)
	if c.login.refusal == nil { // which this framing can tell only by closing
		c.out.pending = append(binary.BigEndian.AppendUint32(c.out.pending, uint32(len(answer))), answer...)
	}
	return c.out.flush()
}

// takeToken moves the login on, and returns the answer unless it sets a refusal.
func (c *conn) takeToken(ctx context.Context, token []byte) []byte {
	answer, user, ok := c.login.step(string(token))
	if !ok {
		c.login.refusal = cmp.Or(c.login.refusal, access.ErrLogin)
		access.PauseRefusal(ctx)
		return nil
	}
	if c.login.done = user != ""; c.login.done {
		c.session.LogIn(user, true)
	}
	return []byte(answer)
}

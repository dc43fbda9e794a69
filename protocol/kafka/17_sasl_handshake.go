package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

var errSASLState = fault.New(kerr.IllegalSaslState, "SASL is out of turn: a listener that has it takes one handshake, and then its tokens")

// saslHandshake chooses the mechanism. A client that has logged in, or need not, keeps its connection.
func (c *conn) saslHandshake(_ context.Context, req *kmsg.SASLHandshakeRequest) *kmsg.SASLHandshakeResponse {
	l := c.login
	switch {
	case l == nil:
		return &kmsg.SASLHandshakeResponse{ErrorCode: fault.Code(errSASLState)}
	case l.step != nil:
		l.refusal = errSASLState
	case !slices.Contains(saslMechanisms, req.Mechanism):
		l.refusal = fault.New(kerr.UnsupportedSaslMechanism, "the SASL mechanism %.40q is not one of %v", req.Mechanism, saslMechanisms)
	case req.Mechanism == plainMechanism:
		l.step = c.plainStep
	default:
		l.step, l.refusal = c.scramSteps(access.Mechanism(req.Mechanism))
	}
	l.bare = req.Version == 0
	return &kmsg.SASLHandshakeResponse{ErrorCode: fault.Code(l.refusal), SupportedMechanisms: saslMechanisms}
}

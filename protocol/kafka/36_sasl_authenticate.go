package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// saslAuthenticate carries one token each way. A login lasts as long as its connection.
func (c *conn) saslAuthenticate(ctx context.Context, req *kmsg.SASLAuthenticateRequest) *kmsg.SASLAuthenticateResponse {
	resp, err := kmsg.NewPtrSASLAuthenticateResponse(), errSASLState
	if c.login != nil && c.login.step != nil {
		resp.SASLAuthBytes = c.takeToken(ctx, req.SASLAuthBytes)
		err = c.login.refusal
	} else if c.login != nil {
		c.login.refusal = err
	}
	resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err)
	return resp
}

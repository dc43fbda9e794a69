package kafka

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// createACLs adds the ACLs that are valid, in one step.
func (c *conn) createACLs(_ context.Context, req *kmsg.CreateACLsRequest) *kmsg.CreateACLsResponse {
	var valid []access.ACL
	invalid := make([]error, len(req.Creations))
	for i, wanted := range req.Creations {
		a := access.ACL{
			Principal: wanted.Principal, Host: wanted.Host, Name: wanted.ResourceName,
			Permission: wanted.PermissionType, Operation: wanted.Operation, Type: wanted.ResourceType, Pattern: wanted.ResourcePatternType,
		}
		if invalid[i] = a.Check(); invalid[i] == nil {
			valid = append(valid, a)
		}
	}
	refusal := c.broker.AddACLs(c.session, valid)
	resp := kmsg.NewPtrCreateACLsResponse()
	for _, own := range invalid {
		err := cmp.Or(refusal, own)
		resp.Results = append(resp.Results, kmsg.CreateACLsResponseResult{ErrorCode: fault.Code(err), ErrorMessage: errorText(err)})
	}
	return resp
}

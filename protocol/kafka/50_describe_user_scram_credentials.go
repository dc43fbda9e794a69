package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// describeUserCredentials gives the mechanisms and iterations of the users that are named, or of all.
func (c *conn) describeUserCredentials(_ context.Context, req *kmsg.DescribeUserSCRAMCredentialsRequest) *kmsg.DescribeUserSCRAMCredentialsResponse {
	users, err := c.broker.Users(c.session)
	resp := &kmsg.DescribeUserSCRAMCredentialsResponse{ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
	wanted, iterations := req.Users, map[string]map[access.Mechanism]int{}
	for _, user := range users {
		if iterations[user.Name] = user.Iterations; len(req.Users) == 0 {
			wanted = append(wanted, kmsg.DescribeUserSCRAMCredentialsRequestUser{Name: user.Name})
		}
	}
	nameOf := func(user kmsg.DescribeUserSCRAMCredentialsRequestUser) string { return user.Name }
	eachOnce(wanted, nameOf, func(user kmsg.DescribeUserSCRAMCredentialsRequestUser, repeated error) {
		result, refusal := kmsg.DescribeUserSCRAMCredentialsResponseResult{User: user.Name}, err
		if refusal == nil && repeated != nil {
			refusal = fault.New(kerr.DuplicateResource, "%v", repeated)
		} else if refusal == nil && iterations[user.Name] == nil {
			refusal = fault.New(kerr.ResourceNotFound, "there is no such user")
		}
		for i, mechanism := range access.Mechanisms {
			if count := iterations[user.Name][mechanism]; count > 0 && refusal == nil {
				result.CredentialInfos = append(result.CredentialInfos,
					kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo{Mechanism: int8(i + 1), Iterations: int32(count)})
			}
		}
		result.ErrorCode, result.ErrorMessage = fault.Code(refusal), errorText(refusal)
		resp.Results = append(resp.Results, result)
	})
	return resp
}

package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// credentialEdit sets a user's credential for a mechanism, or deletes it if set is nil.
type credentialEdit struct {
	mechanism int8
	set       *kmsg.AlterUserSCRAMCredentialsRequestUpsertion
}

// alterUserCredentials makes all of a user's edits, or none.
func (c *conn) alterUserCredentials(_ context.Context, req *kmsg.AlterUserSCRAMCredentialsRequest) *kmsg.AlterUserSCRAMCredentialsResponse {
	var names []string
	edits := map[string][]credentialEdit{}
	for _, deletion := range req.Deletions {
		names, edits[deletion.Name] = append(names, deletion.Name), append(edits[deletion.Name], credentialEdit{mechanism: deletion.Mechanism})
	}
	for _, set := range req.Upsertions {
		names, edits[set.Name] = append(names, set.Name), append(edits[set.Name], credentialEdit{set.Mechanism, &set})
	}
	resp := kmsg.NewPtrAlterUserSCRAMCredentialsResponse()
	for _, name := range distinct(names) {
		err := c.broker.EditUser(c.session, name, func(user *access.User) error { return editCredentials(user, edits[name]) })
		resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{User: name, ErrorCode: fault.Code(err), ErrorMessage: errorText(err)})
	}
	return resp
}

func editCredentials(user *access.User, edits []credentialEdit) (err error) {
	edited := map[access.Mechanism]bool{}
	for _, e := range edits {
		if e.mechanism < 1 || int(e.mechanism) > len(access.Mechanisms) {
			return fault.New(kerr.UnsupportedSaslMechanism, "there is no SCRAM mechanism %d", e.mechanism)
		}
		mechanism := access.Mechanisms[e.mechanism-1]
		switch _, exists := user.Credentials[mechanism]; {
		case edited[mechanism]:
			return fault.New(kerr.DuplicateResource, "the request changes the user's %s credential twice", mechanism)
		case e.set != nil:
			if user.Credentials[mechanism], err = mechanism.Credential(e.set.Salt, int(e.set.Iterations), e.set.SaltedPassword); err != nil {
				return err
			}
		case !exists:
			return fault.New(kerr.ResourceNotFound, "the user has no %s credential", mechanism)
		default:
			delete(user.Credentials, mechanism)
		}
		edited[mechanism] = true
	}
	return nil
}

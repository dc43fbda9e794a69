package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/quota"
)

// alterClientQuotas changes each entity by itself.
func (c *conn) alterClientQuotas(_ context.Context, req *kmsg.AlterClientQuotasRequest) *kmsg.AlterClientQuotasResponse {
	resp := kmsg.NewPtrAlterClientQuotasResponse()
	for _, entry := range req.Entries {
		var changes []quota.Change
		for _, op := range entry.Ops {
			changes = append(changes, quota.Change{Key: op.Key, Value: op.Value, Remove: op.Remove})
		}
		entity, err := entityOf(entry.Entity)
		if err == nil {
			err = c.broker.AlterQuota(c.session, entity, changes, req.ValidateOnly)
		}
		outcome := kmsg.AlterClientQuotasResponseEntry{ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
		for _, part := range entry.Entity {
			outcome.Entity = append(outcome.Entity, kmsg.AlterClientQuotasResponseEntryEntity{Type: part.Type, Name: part.Name})
		}
		resp.Entries = append(resp.Entries, outcome)
	}
	return resp
}

func entityOf(parts []kmsg.AlterClientQuotasRequestEntryEntity) (quota.Entity, error) {
	entity := quota.Everyone
	for _, part := range parts {
		side := sideOf(&entity, part.Type)
		switch {
		case side == nil:
			return entity, fault.New(kerr.InvalidRequest, "Weir has no quotas for the entity type %.80q: use %s or %s", part.Type, userEntity, clientEntity)
		case side.Scope != quota.Absent:
			return entity, fault.New(kerr.InvalidRequest, "the entity has the type %s twice", part.Type)
		case part.Name != nil && *part.Name == "":
			return entity, fault.New(kerr.InvalidRequest, "the entity's %s has an empty name", part.Type)
		}
		*side = sideNamed(part.Name)
	}
	return entity, nil
}

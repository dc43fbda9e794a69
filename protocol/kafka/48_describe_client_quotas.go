package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/quota"
)

// describeClientQuotas lists the quotas whose entities pass a filter.
func (c *conn) describeClientQuotas(_ context.Context, req *kmsg.DescribeClientQuotasRequest) *kmsg.DescribeClientQuotasResponse {
	resp := kmsg.NewPtrDescribeClientQuotasResponse()
	all, err := c.broker.Quotas(c.session)
	if err == nil {
		err = checkQuotaFilter(req.Components)
	}
	if resp.ErrorCode, resp.ErrorMessage = fault.Code(err), errorText(err); err != nil {
		return resp
	}
	resp.Entries = []kmsg.DescribeClientQuotasResponseEntry{}
	for _, q := range all {
		if passesQuotaFilter(req, q.Entity) {
			resp.Entries = append(resp.Entries, describeQuota(q))
		}
	}
	return resp
}

func checkQuotaFilter(components []kmsg.DescribeClientQuotasRequestComponent) error {
	seen := map[string]bool{}
	for _, component := range components {
		switch kind := component.EntityType; {
		case kind == "" || seen[kind]:
			return fault.New(kerr.InvalidRequest, "each part of a filter needs an entity type of its own")
		case component.MatchType < kmsg.QuotasMatchTypeExact || component.MatchType > kmsg.QuotasMatchTypeAny:
			return fault.New(kerr.InvalidRequest, "there is no match type %d", component.MatchType)
		case (component.MatchType == kmsg.QuotasMatchTypeExact) != (component.Match != nil):
			return fault.New(kerr.InvalidRequest, "an exact match needs a name, and no other takes one")
		case kind != userEntity && kind != clientEntity && kind != addressEntity:
			return fault.New(kerr.UnsupportedVersion, "there is no entity type %.80q: use %s or %s", kind, userEntity, clientEntity)
		}
		seen[component.EntityType] = true
	}
	if seen[addressEntity] && len(seen) > 1 {
		return fault.New(kerr.InvalidRequest, "a filter cannot combine %s with another entity type", addressEntity)
	}
	return nil
}

func passesQuotaFilter(req *kmsg.DescribeClientQuotasRequest, entity quota.Entity) bool {
	unmatched := entity
	for _, component := range req.Components {
		side := sideOf(&unmatched, component.EntityType)
		if side == nil || side.Scope == quota.Absent || component.MatchType != kmsg.QuotasMatchTypeAny && *side != sideNamed(component.Match) {
			return false
		}
		*side = quota.Side{Scope: quota.Absent}
	}
	return !req.Strict || unmatched == quota.Everyone
}

func describeQuota(q quota.Quota) (entry kmsg.DescribeClientQuotasResponseEntry) {
	for _, kind := range []string{clientEntity, userEntity} {
		switch side := sideOf(&q.Entity, kind); side.Scope {
		case quota.Named:
			entry.Entity = append(entry.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: kind, Name: &side.Name})
		case quota.Default:
			entry.Entity = append(entry.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: kind})
		}
	}
	for direction, rate := range q.Rates {
		if rate > 0 {
			entry.Values = append(entry.Values, kmsg.DescribeClientQuotasResponseEntryValue{Key: quota.Keys[direction], Value: rate})
		}
	}
	return entry
}

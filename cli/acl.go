package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
)

// Grant is ACLs as the command line gives them: each operation on each resource that has it.
type Grant struct {
	Topics, Groups, TransactionalIDs []string
	Cluster, Prefixed, Deny          bool
	Host                             string
}

// ACLs spells the grant out for a user, and for operations with commas between them.
func (g Grant) ACLs(user, operations string) (acls []access.ACL, err error) {
	base := access.ACL{Principal: access.UserPrefix + strings.TrimPrefix(user, access.UserPrefix), Host: g.Host, Permission: kmsg.ACLPermissionTypeAllow}
	if g.Deny {
		base.Permission = kmsg.ACLPermissionTypeDeny
	}
	for name := range strings.SplitSeq(operations, ",") {
		if base.Operation, err = kmsg.ParseACLOperation(name); err != nil {
			return nil, Fail(ExitUsage, "there is no operation %q: use read, write, create, delete, alter, describe, describe-configs, alter-configs or all", name)
		}
		before := len(acls)
		acls = append(acls, g.on(base, kmsg.ACLResourceTypeTopic, g.Prefixed, g.Topics...)...)
		acls = append(acls, g.on(base, kmsg.ACLResourceTypeGroup, g.Prefixed, g.Groups...)...)
		acls = append(acls, g.on(base, kmsg.ACLResourceTypeTransactionalId, g.Prefixed, g.TransactionalIDs...)...)
		if g.Cluster {
			acls = append(acls, g.on(base, kmsg.ACLResourceTypeCluster, false, access.ClusterName)...)
		}
		if len(acls) == before {
			return nil, Fail(ExitUsage, "name a resource that has the operation %s, with --topic, --group, --transactional-id or --cluster", name)
		}
	}
	return acls, nil
}

func (Grant) on(a access.ACL, kind kmsg.ACLResourceType, prefixed bool, names ...string) (acls []access.ACL) {
	if !(access.Right{Operation: a.Operation, Type: kind}).Exists() {
		return nil
	}
	a.Type, a.Pattern = kind, kmsg.ACLResourcePatternTypeLiteral
	if prefixed {
		a.Pattern = kmsg.ACLResourcePatternTypePrefixed
	}
	for _, name := range names {
		a.Name = name
		acls = append(acls, a)
	}
	return acls
}

// ListACLs prints every ACL.
func (r Remote) ListACLs(ctx context.Context) error { return r.printACLs(r.Client.ACLs(ctx)) }

// AddACLs adds ACLs, and prints them.
func (r Remote) AddACLs(ctx context.Context, acls []access.ACL) error {
	return r.printACLs(r.Client.AddACLs(ctx, acls))
}

// RemoveACLs removes ACLs, and prints those that existed.
func (r Remote) RemoveACLs(ctx context.Context, acls []access.ACL) error {
	removed, err := r.Client.RemoveACLs(ctx, acls)
	if err == nil && len(removed) == 0 {
		err = exitError{errors.New("there is no such ACL: give it exactly as `weir acl list` shows it"), ExitNotFound}
	}
	return r.printACLs(removed, err)
}

func (o Output) printACLs(acls []access.ACL, err error) error {
	if err != nil {
		return err
	}
	return o.Print(acls, func(page *Page) {
		table := Table{{"PRINCIPAL", "HOST", "PERMISSION", "OPERATION", "RESOURCE", "PATTERN", "NAME"}}
		for _, a := range acls {
			table.Row(a.Principal, a.Host, a.Permission.String(), a.Operation.String(), a.Type.String(), a.Pattern.String(), a.Name)
		}
		page.Table(table)
	})
}

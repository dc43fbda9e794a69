package access

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const alice = UserPrefix + "alice"

func allow(operation kmsg.ACLOperation, name string) ACL {
	return ACL{
		Principal: alice, Host: Wildcard, Permission: kmsg.ACLPermissionTypeAllow,
		Operation: operation, Type: topic, Pattern: kmsg.ACLResourcePatternTypeLiteral, Name: name,
	}
}

func (a ACL) denying() ACL         { a.Permission = kmsg.ACLPermissionTypeDeny; return a }
func (a ACL) prefixed() ACL        { a.Pattern = kmsg.ACLResourcePatternTypePrefixed; return a }
func (a ACL) from(host string) ACL { a.Host = host; return a }
func (a ACL) to(user string) ACL   { a.Principal = UserPrefix + user; return a }
func (a ACL) onGroups() ACL        { a.Type = group; return a }

func set(operations ...kmsg.ACLOperation) (all Operations) {
	for _, operation := range operations {
		all |= 1 << operation
	}
	return all
}

func TestWhatACLsAllowOnATopic(t *testing.T) {
	const (
		all, read, write, describe    = kmsg.ACLOperationAll, kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDescribe
		create, remove, alter         = kmsg.ACLOperationCreate, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter
		describeConfigs, alterConfigs = kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs
		name                          = "team.a"
	)
	reading := set(read, describe)
	for title, c := range map[string]struct {
		acls []ACL
		want Operations
	}{
		"no ACL":                           {nil, 0},
		"read implies describe":            {[]ACL{allow(read, name)}, reading},
		"write implies describe":           {[]ACL{allow(write, name)}, set(write, describe)},
		"delete implies describe":          {[]ACL{allow(remove, name)}, set(remove, describe)},
		"alter implies describe":           {[]ACL{allow(alter, name)}, set(alter, describe)},
		"create implies nothing":           {[]ACL{allow(create, name)}, set(create)},
		"alter-configs implies its own":    {[]ACL{allow(alterConfigs, name)}, set(alterConfigs, describeConfigs)},
		"all":                              {[]ACL{allow(all, name)}, set(read, write, describe, create, remove, alter, describeConfigs, alterConfigs)},
		"a literal is no prefix":           {[]ACL{allow(read, "team."), allow(read, "team.*")}, 0},
		"prefixes add up":                  {[]ACL{allow(read, "t").prefixed(), allow(write, name).prefixed()}, set(read, write, describe)},
		"other prefixes":                   {[]ACL{allow(read, "team.ab").prefixed(), allow(read, "Team").prefixed()}, 0},
		"the wildcard":                     {[]ACL{allow(read, Wildcard)}, reading},
		"a prefix of * is no wildcard":     {[]ACL{allow(read, Wildcard).prefixed()}, 0},
		"a group of that name":             {[]ACL{allow(read, name).onGroups()}, 0},
		"a wider denial wins":              {[]ACL{allow(read, name), allow(all, "t").prefixed().denying()}, 0},
		"a narrower denial wins":           {[]ACL{allow(read, Wildcard), allow(read, name).denying()}, set(describe)},
		"a denial implies nothing":         {[]ACL{allow(read, name), allow(describe, name).denying()}, set(read)},
		"every user":                       {[]ACL{allow(read, name).to(Wildcard)}, reading},
		"a denial to every user":           {[]ACL{allow(read, name), allow(all, Wildcard).to(Wildcard).denying()}, 0},
		"another user":                     {[]ACL{allow(read, name).to("alic"), allow(read, name).to("Alice")}, 0},
		"its address, in another spelling": {[]ACL{allow(read, name).from("::ffff:192.0.2.1")}, reading},
		"another address":                  {[]ACL{allow(read, name), allow(all, name).from("192.0.2.10").denying()}, reading},
	} {
		store := NewStore(nil)
		store.state.Store(store.state.Load().after(entry{Add: c.acls}))
		if got := store.RightsOf(Identity{Principal: alice, Host: "192.0.2.1"}, nil).On(topic, name); got != c.want {
			t.Errorf("%s: the operations are %b, want %b", title, got, c.want)
		}
	}
}

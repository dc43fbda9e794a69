package access

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Identity is who a client is.
type Identity struct {
	Principal, Host string
	// ByPassword is set if the principal is a stored user, whose rights end when it is removed.
	ByPassword bool
	// LoggedInAt is the store's revision at the login. A user of the same name that is added later is someone else.
	LoggedInAt int64
}

// Rights is what one identity may do under one revision of the ACLs. It never changes. A nil Rights allows everything.
type Rights struct {
	from   *state
	admin  bool
	grants map[target]grant
	// prefixLengths are those of the prefixes in grants, ascending.
	prefixLengths []int
}

type target struct {
	name     string
	kind     kmsg.ACLResourceType
	prefixed bool
}

type grant struct{ allowed, denied Operations }

func (g grant) with(other grant) grant {
	return grant{g.allowed | other.allowed, g.denied | other.denied}
}

// RightsOf returns an identity's rights. It returns known, which may be nil, if that is still current.
func (s *Store) RightsOf(who Identity, known *Rights) *Rights {
	current := s.state.Load()
	if known != nil && known.from == current {
		return known
	}
	user, stored := current.Users[strings.TrimPrefix(who.Principal, UserPrefix)]
	stored = stored && user.addedAt <= who.LoggedInAt
	r := &Rights{from: current, admin: who.ByPassword && stored && user.Admin, grants: map[target]grant{}}
	if r.admin || who.ByPassword && !stored {
		return r
	}
	for _, a := range current.ACLs {
		if !a.binds(who) {
			continue
		}
		to := target{a.Name, a.Type, a.Pattern == kmsg.ACLResourcePatternTypePrefixed}
		if r.grants[to] = r.grants[to].with(a.grant()); to.prefixed {
			r.prefixLengths = append(r.prefixLengths, len(a.Name))
		}
	}
	slices.Sort(r.prefixLengths)
	r.prefixLengths = slices.Compact(r.prefixLengths)
	return r
}

// binds differs from Kafka in one thing: what is allowed to every user is not allowed to those who have not logged in.
func (a ACL) binds(who Identity) bool {
	everyone := a.Principal == UserPrefix+Wildcard && (who.Principal != Anonymous || a.Permission == kmsg.ACLPermissionTypeDeny)
	return (everyone || a.Principal == who.Principal) && (a.Host == Wildcard || sameAddress(a.Host, who.Host))
}

func sameAddress(a, b string) bool {
	first, _ := netip.ParseAddr(a)
	second, err := netip.ParseAddr(b)
	return err == nil && first.Unmap().WithZone("") == second.Unmap().WithZone("")
}

// grant adds what an allowed operation implies. A denial implies nothing.
func (a ACL) grant() grant {
	operations := Operations(1) << a.Operation
	if a.Operation == kmsg.ACLOperationAll {
		operations = types[a.Type].operations
	}
	if a.Permission == kmsg.ACLPermissionTypeDeny {
		return grant{denied: operations}
	}
	switch a.Operation {
	case kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter:
		operations |= 1 << kmsg.ACLOperationDescribe
	case kmsg.ACLOperationAlterConfigs:
		operations |= 1 << kmsg.ACLOperationDescribeConfigs
	}
	return grant{allowed: operations}
}

// On returns the operations that are allowed on a resource, and not denied.
func (r *Rights) On(kind kmsg.ACLResourceType, name string) Operations {
	if r == nil || r.admin {
		return types[kind].operations
	}
	if kind == cluster {
		name = ClusterName
	}
	g := r.grants[target{name, kind, false}].with(r.grants[target{Wildcard, kind, false}])
	for _, length := range r.prefixLengths {
		if length > len(name) {
			break
		}
		g = g.with(r.grants[target{name[:length], kind, true}])
	}
	return g.allowed &^ g.denied & types[kind].operations
}

// Allow reports whether the right is held on a resource. The cluster needs no name.
func (r *Rights) Allow(right Right, name string) bool {
	return r == nil || r.On(right.Type, name)&(1<<right.Operation) != 0
}

// AllowAny reports whether there could be a resource on which the right is held.
func (r *Rights) AllowAny(right Right) bool {
	if r == nil || r.admin {
		return true
	}
	for to := range r.grants {
		if to.kind == right.Type && r.Allow(right, to.name) {
			return true
		}
	}
	return false
}

// Revision differs whenever the users or the ACLs have changed. It is 0 only for a nil Rights.
func (r *Rights) Revision() int64 {
	if r == nil {
		return 0
	}
	return r.from.revision + 1
}

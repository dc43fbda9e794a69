package access

import (
	"cmp"
	"net/netip"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

const (
	// UserPrefix starts every principal.
	UserPrefix = "User:"
	// Anonymous is the principal on a listener without authentication.
	Anonymous = UserPrefix + "ANONYMOUS"
	// Wildcard stands for every name, every host or, after UserPrefix, every user.
	Wildcard = "*"

	maxTextBytes = 1024
)

// ACL allows or denies a principal, from a host, an operation on the resources that a name and a pattern pick.
type ACL struct {
	Principal  string                      `json:"principal"`
	Host       string                      `json:"host"`
	Permission kmsg.ACLPermissionType      `json:"permission"`
	Operation  kmsg.ACLOperation           `json:"operation"`
	Type       kmsg.ACLResourceType        `json:"resource_type"`
	Pattern    kmsg.ACLResourcePatternType `json:"pattern"`
	Name       string                      `json:"name"`
}

// Check refuses an ACL that could never apply, since whoever wrote it counts on it.
func (a ACL) Check() error {
	invalid := func(format string, args ...any) error { return fault.New(kerr.InvalidRequest, format, args...) }
	_, hostErr := netip.ParseAddr(a.Host)
	switch {
	case a.Type < topic || a.Type > transactional:
		return invalid("an ACL is about a topic, a group, a transactional id or the cluster, not %s", a.Type)
	case a.Pattern != kmsg.ACLResourcePatternTypeLiteral && a.Pattern != kmsg.ACLResourcePatternTypePrefixed:
		return invalid("an ACL's pattern is LITERAL or PREFIXED, not %s", a.Pattern)
	case a.Operation < kmsg.ACLOperationAll || a.Operation > kmsg.ACLOperationIdempotentWrite:
		return invalid("an ACL cannot be about the operation %s", a.Operation)
	case a.Permission != kmsg.ACLPermissionTypeAllow && a.Permission != kmsg.ACLPermissionTypeDeny:
		return invalid("an ACL's permission is ALLOW or DENY, not %s", a.Permission)
	case !isText(a.Name) || !isText(a.Principal):
		return invalid("an ACL's resource name and principal must each be 1 to %d bytes of UTF-8", maxTextBytes)
	case a.Type == cluster && a.Name != ClusterName:
		return invalid("the cluster's name in an ACL is %s, not %.80q", ClusterName, a.Name)
	case !strings.HasPrefix(a.Principal, UserPrefix) || a.Principal == UserPrefix:
		return invalid("the principal %.80q is not of the form User:NAME", a.Principal)
	case a.Host != Wildcard && (hostErr != nil || !isText(a.Host)):
		return invalid("an ACL's host is an IP address or *, not %.80q", a.Host)
	}
	return nil
}

func isText(text string) bool {
	return text != "" && len(text) <= maxTextBytes && utf8.ValidString(text)
}

// compare puts the ACLs of one resource side by side.
func compare(a, b ACL) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pattern, b.Pattern),
		cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Permission, b.Permission))
}

// covers reports whether the ACL applies to the resource of its type with that name.
func (a ACL) covers(name string) bool {
	if a.Pattern == kmsg.ACLResourcePatternTypePrefixed {
		return strings.HasPrefix(name, a.Name)
	}
	return a.Name == name || a.Name == Wildcard
}

// Filter picks ACLs. A nil field, or one that is ANY, picks all. The pattern MATCH picks those that apply to Name.
type Filter struct {
	Principal, Host, Name *string
	Permission            kmsg.ACLPermissionType
	Operation             kmsg.ACLOperation
	Type                  kmsg.ACLResourceType
	Pattern               kmsg.ACLResourcePatternType
}

// Everything is the filter that picks every ACL.
var Everything = Filter{
	Permission: kmsg.ACLPermissionTypeAny, Operation: kmsg.ACLOperationAny, Type: kmsg.ACLResourceTypeAny, Pattern: kmsg.ACLResourcePatternTypeAny,
}

// Exactly returns the filter that picks only a.
func (a ACL) Exactly() Filter {
	return Filter{&a.Principal, &a.Host, &a.Name, a.Permission, a.Operation, a.Type, a.Pattern}
}

func (f Filter) picks(a ACL) bool {
	is := func(wanted *string, text string) bool { return wanted == nil || *wanted == text }
	named := is(f.Name, a.Name) && (f.Pattern == Everything.Pattern || f.Pattern == a.Pattern)
	if f.Pattern == kmsg.ACLResourcePatternTypeMatch {
		named = f.Name == nil || a.covers(*f.Name)
	}
	return named && is(f.Principal, a.Principal) && is(f.Host, a.Host) && (f.Type == Everything.Type || f.Type == a.Type) &&
		(f.Operation == Everything.Operation || f.Operation == a.Operation) && (f.Permission == Everything.Permission || f.Permission == a.Permission)
}

package broker

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
)

// CheckPassword waits for the turn of the session's address, and returns nil, access.ErrLogin or ctx's error.
func (b *Broker) CheckPassword(ctx context.Context, s *Session, name, password string) error {
	return b.access.CheckPassword(ctx, s.Host, name, password)
}

// Credential returns what a SCRAM login is checked against, whether or not the user exists.
func (b *Broker) Credential(name string, m access.Mechanism) access.Credential {
	return b.access.Credential(name, m)
}

// Users returns every user, sorted by name.
func (b *Broker) Users(s *Session) ([]access.UserInfo, error) {
	if err := s.Authorize(access.DescribeCluster, ""); err != nil {
		return nil, err
	}
	return b.access.Users(), nil
}

// EditUser durably changes a user, unless edit fails. A user exists for as long as it has credentials.
func (b *Broker) EditUser(s *Session, name string, edit func(*access.User) error) error {
	if err := s.Authorize(access.AlterCluster, ""); err != nil {
		return err
	}
	err := b.access.EditUser(name, edit)
	if err == nil {
		b.logger.Info("changed a user", "user", name, "by", s.Principal)
	}
	return err
}

// SetUser adds a user or replaces it.
func (b *Broker) SetUser(s *Session, name, password string, admin bool) error {
	return b.EditUser(s, name, func(user *access.User) (err error) {
		user.Admin = admin
		user.Credentials, err = access.CredentialsFor(password)
		return err
	})
}

// RemoveUser removes a user, whose open connections lose every right. The ACLs that name it stay.
func (b *Broker) RemoveUser(s *Session, name string) error {
	return b.EditUser(s, name, func(user *access.User) error {
		if len(user.Credentials) == 0 {
			return fault.New(kerr.ResourceNotFound, "there is no user %q", name)
		}
		clear(user.Credentials)
		return nil
	})
}

// authorizeACLs refuses as Kafka does without an authorizer, so that nobody takes an ACL for enforced when it is not.
func (b *Broker) authorizeACLs(s *Session, right access.Right) error {
	if !b.secured {
		return fault.New(kerr.SecurityDisabled, "no listener has authentication, so ACLs would have no effect: see docs/security.md")
	}
	return s.Authorize(right, "")
}

// ACLs returns those that a filter picks, sorted by resource.
func (b *Broker) ACLs(s *Session, filter access.Filter) ([]access.ACL, error) {
	if err := b.authorizeACLs(s, access.DescribeCluster); err != nil {
		return nil, err
	}
	return b.access.ACLs(filter), nil
}

// AddACLs durably adds all of the ACLs, or none.
func (b *Broker) AddACLs(s *Session, acls []access.ACL) error {
	if err := b.authorizeACLs(s, access.AlterCluster); err != nil {
		return err
	}
	err := b.access.AddACLs(acls)
	if err == nil {
		b.logger.Info("added ACLs", "count", len(acls), "by", s.Principal)
	}
	return err
}

// maxFilters bounds the work of one removal, which tries each filter on each ACL.
const maxFilters = 1000

// RemoveACLs durably removes what the filters pick. It returns each ACL under the first filter that picked it.
func (b *Broker) RemoveACLs(s *Session, filters []access.Filter) ([][]access.ACL, error) {
	if err := b.authorizeACLs(s, access.AlterCluster); err != nil {
		return nil, err
	}
	if len(filters) > maxFilters {
		return nil, fault.New(kerr.InvalidRequest, "a request may have at most %d filters: split it", maxFilters)
	}
	removed, err := b.access.RemoveACLs(filters)
	if err == nil {
		b.logger.Info("removed ACLs", "filters", len(filters), "by", s.Principal)
	}
	return removed, err
}

// LacksUsers reports whether the broker is secured, but nobody has a password.
func (b *Broker) LacksUsers() bool { return b.secured && len(b.access.Users()) == 0 }

package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"weir/core/access"
	"weir/core/broker"
)

// NewUser adds a user, or replaces the one of that name.
type NewUser struct {
	Name     string `json:"name"`
	Password string `json:"password"`
	Admin    bool   `json:"admin"`
}

// UserChange names the user that was changed.
type UserChange struct {
	Name  string `json:"name"`
	Admin bool   `json:"admin"`
}

func (s *server) users(session *broker.Session, _ *http.Request) (any, error) {
	return s.broker.Users(session)
}

// Users returns every user, sorted by name.
func (c Client) Users(ctx context.Context) ([]access.UserInfo, error) {
	return ask[[]access.UserInfo](ctx, c, http.MethodGet, "/users", nil)
}

func (s *server) setUser(session *broker.Session, _ *http.Request, user NewUser) (any, error) {
	return UserChange{user.Name, user.Admin}, s.broker.SetUser(session, user.Name, user.Password, user.Admin)
}

// SetUser adds a user, or replaces the one of that name.
func (c Client) SetUser(ctx context.Context, user NewUser) (UserChange, error) {
	return ask[UserChange](ctx, c, http.MethodPost, "/users", user)
}

func (s *server) removeUser(session *broker.Session, r *http.Request) (any, error) {
	name := r.URL.Query().Get("name")
	return Deletion{name}, s.broker.RemoveUser(session, name)
}

// RemoveUser removes a user.
func (c Client) RemoveUser(ctx context.Context, name string) (Deletion, error) {
	return ask[Deletion](ctx, c, http.MethodDelete, "/users?name="+url.QueryEscape(name), nil)
}

func (s *server) acls(session *broker.Session, _ *http.Request) (any, error) {
	return s.broker.ACLs(session, access.Everything)
}

// ACLs returns every ACL, sorted by resource.
func (c Client) ACLs(ctx context.Context) ([]access.ACL, error) {
	return ask[[]access.ACL](ctx, c, http.MethodGet, "/acls", nil)
}

func (s *server) addACLs(session *broker.Session, _ *http.Request, acls []access.ACL) (any, error) {
	return acls, s.broker.AddACLs(session, acls)
}

// AddACLs adds all of the ACLs or none, and returns them.
func (c Client) AddACLs(ctx context.Context, acls []access.ACL) ([]access.ACL, error) {
	return ask[[]access.ACL](ctx, c, http.MethodPost, "/acls", acls)
}

func (s *server) removeACLs(session *broker.Session, _ *http.Request, acls []access.ACL) (any, error) {
	filters := make([]access.Filter, len(acls))
	for i, a := range acls {
		if err := a.Check(); err != nil {
			return nil, err
		}
		filters[i] = a.Exactly()
	}
	removed, err := s.broker.RemoveACLs(session, filters)
	return append([]access.ACL{}, slices.Concat(removed...)...), err
}

// RemoveACLs removes exactly these ACLs, and returns those of them that existed.
func (c Client) RemoveACLs(ctx context.Context, acls []access.ACL) ([]access.ACL, error) {
	return ask[[]access.ACL](ctx, c, http.MethodDelete, "/acls", acls)
}

package admin

// A group's name goes in the query, since it may be anything, and a path cannot hold "..".

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"weir/core/broker"
	"weir/core/stats"
)

func groupOf(r *http.Request) string { return r.URL.Query().Get("group") }

func groupPath(below, group string) string {
	return "/group" + below + "?group=" + url.QueryEscape(group)
}

func (s *server) groups(session *broker.Session, _ *http.Request) (any, error) {
	return s.broker.GroupStandings(session), nil
}

// Groups returns every group, with its totals on each topic.
func (c Client) Groups(ctx context.Context) ([]stats.Group, error) {
	return ask[[]stats.Group](ctx, c, http.MethodGet, "/groups", nil)
}

func (s *server) group(session *broker.Session, r *http.Request) (any, error) {
	return s.broker.GroupStanding(session, groupOf(r))
}

// Group returns a group, with how far it has come on each partition.
func (c Client) Group(ctx context.Context, group string) (stats.Group, error) {
	return ask[stats.Group](ctx, c, http.MethodGet, groupPath("", group), nil)
}

func (s *server) deleteGroup(session *broker.Session, r *http.Request) (any, error) {
	return Deletion{groupOf(r)}, s.broker.DeleteGroups(session, []string{groupOf(r)})[0]
}

// DeleteGroup removes a group that has no members, with its offsets.
func (c Client) DeleteGroup(ctx context.Context, group string) (Deletion, error) {
	return ask[Deletion](ctx, c, http.MethodDelete, groupPath("", group), nil)
}

func (s *server) resetGroup(session *broker.Session, r *http.Request, reset broker.Reset) (any, error) {
	return s.broker.ResetGroup(session, groupOf(r), reset)
}

// ResetGroup moves the offsets of a group that has no members.
func (c Client) ResetGroup(ctx context.Context, group string, reset broker.Reset) ([]broker.MovedOffset, error) {
	return ask[[]broker.MovedOffset](ctx, c, http.MethodPost, groupPath("/reset", group), reset)
}

type explainRequest struct {
	WatchMillis int32 `json:"watch_ms"`
}

func (s *server) explainGroup(session *broker.Session, r *http.Request, body explainRequest) (any, error) {
	return s.broker.ExplainGroup(r.Context(), session, groupOf(r), time.Duration(body.WatchMillis)*time.Millisecond)
}

// ExplainGroup has the broker watch a group for up to broker.LongestWatch, and say why it is behind.
func (c Client) ExplainGroup(ctx context.Context, group string, watch time.Duration) (stats.Explanation, error) {
	return ask[stats.Explanation](ctx, c, http.MethodPost, groupPath("/explain", group), explainRequest{int32(watch.Milliseconds())})
}

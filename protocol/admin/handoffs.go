package admin

import (
	"context"
	"net/http"
	"net/url"

	"weir/core/broker"
)

// Release says up to which generation a group no longer waits.
type Release struct {
	Topic      string `json:"topic"`
	Group      string `json:"group"`
	Generation int    `json:"generation"`
}

func (s *server) handoffs(session *broker.Session, r *http.Request) (any, error) {
	return s.broker.Handoffs(session, r.PathValue("topic"))
}

// Handoffs returns the groups that wait, on the topic if one is given, and otherwise on any.
func (c Client) Handoffs(ctx context.Context, topic ...string) ([]broker.Handoff, error) {
	if len(topic) == 0 {
		return ask[[]broker.Handoff](ctx, c, http.MethodGet, "/handoffs", nil)
	}
	return askTopic[[]broker.Handoff](ctx, c, http.MethodGet, topic[0], "/handoffs", nil)
}

func (s *server) releaseHandoff(session *broker.Session, r *http.Request) (any, error) {
	topic, group := r.PathValue("topic"), groupOf(r)
	generation, err := s.broker.ReleaseHandoff(session, topic, group)
	return Release{Topic: topic, Group: group, Generation: generation}, err
}

// ReleaseHandoff lets a group past every cut that a topic has had so far.
func (c Client) ReleaseHandoff(ctx context.Context, topic, group string) (Release, error) {
	return askTopic[Release](ctx, c, http.MethodPost, topic, "/release?group="+url.QueryEscape(group), nil)
}

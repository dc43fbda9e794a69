package admin

import (
	"context"
	"net/http"
	"time"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/catalog"
)

// Setting is a setting's value in effect, which is empty if it is unset, and where that was set.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

func settingsOf(layers catalog.Layers) []Setting {
	var settings []Setting
	for _, described := range catalog.Describe(layers) {
		settings = append(settings, Setting{Name: described.Name, Value: described.Value, Source: described.Source.String()})
	}
	return settings
}

// Patience is how long a request waits for its change to take effect. The work goes on after that.
type Patience struct {
	// TimeoutMillis is 0 to wait for as long as it takes.
	TimeoutMillis uint32 `json:"timeout_ms,omitempty"`
}

func (p Patience) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.TimeoutMillis == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(p.TimeoutMillis)*time.Millisecond)
}

// TopicChange asks for a proposal to take effect.
type TopicChange struct {
	broker.Proposal
	Patience
}

func (s *server) changeTopic(session *broker.Session, r *http.Request, change TopicChange) (any, error) {
	if err := session.Authorize(access.DescribeTopic, r.PathValue("topic")); err != nil { // for the reply
		return nil, err
	}
	ctx, cancel := change.bound(r.Context())
	defer cancel()
	if err := s.broker.ChangeTopic(ctx, session, r.PathValue("topic"), change.Proposal); err != nil {
		return nil, err
	}
	return s.topic(session, r)
}

// ChangeTopic changes a topic's count and settings, with one cut for all of it, and describes the result.
func (c Client) ChangeTopic(ctx context.Context, name string, change TopicChange) (Topic, error) {
	return askTopic[Topic](ctx, c, http.MethodPatch, name, "", change)
}

func (s *server) planChange(session *broker.Session, r *http.Request, proposal broker.Proposal) (any, error) {
	return s.broker.PlanChange(r.Context(), session, r.PathValue("topic"), proposal)
}

// PlanChange tries a proposal on a topic's stored records. It changes nothing.
func (c Client) PlanChange(ctx context.Context, name string, proposal broker.Proposal) (broker.Plan, error) {
	return askTopic[broker.Plan](ctx, c, http.MethodPost, name, "/plan", proposal)
}

// DefaultsChange changes the settings of every topic that does not set them itself.
type DefaultsChange struct {
	Set   catalog.Values `json:"set,omitempty"`
	Unset []string       `json:"unset,omitempty"`
	Patience
}

func (s *server) defaults(session *broker.Session, _ *http.Request) (any, error) {
	layers, err := s.broker.DefaultSettings(session)
	return settingsOf(layers), err
}

// Defaults returns the settings of a topic that has none of its own.
func (c Client) Defaults(ctx context.Context) ([]Setting, error) {
	return ask[[]Setting](ctx, c, http.MethodGet, "/defaults", nil)
}

func (s *server) changeDefaults(session *broker.Session, r *http.Request, change DefaultsChange) (any, error) {
	ctx, cancel := change.bound(r.Context())
	defer cancel()
	if err := s.broker.AlterDefaults(ctx, session, broker.Alteration{Set: change.Set, Unset: change.Unset}); err != nil {
		return nil, err
	}
	return s.defaults(session, r)
}

// ChangeDefaults changes the defaults, and returns them all once the topics have followed.
func (c Client) ChangeDefaults(ctx context.Context, change DefaultsChange) ([]Setting, error) {
	return ask[[]Setting](ctx, c, http.MethodPatch, "/defaults", change)
}

package admin

import (
	"cmp"
	"context"
	"net/http"

	"weir/core/access"
	"weir/core/broker"
	"weir/core/catalog"
)

// Topic is a topic's state and settings.
type Topic struct {
	broker.TopicDescription
	Settings []Setting `json:"settings"`
}

// Current returns the generation that places new records.
func (t Topic) Current() broker.GenerationInfo { return t.Generations[len(t.Generations)-1] }

// Summary returns the topic's line in a list.
func (t Topic) Summary() TopicSummary {
	current := t.Current()
	summary := TopicSummary{
		Name: t.Name, Partitions: int32(len(t.Partitions)), Partitioner: current.Plugin, Generation: current.Number,
		Changing: t.Change != nil, FailedChange: t.FailedChange,
	}
	summary.Active = cmp.Or(current.Active, summary.Partitions)
	for _, p := range t.Partitions {
		summary.Offsets, summary.Bytes = summary.Offsets+p.End-p.Start, summary.Bytes+p.Bytes
	}
	return summary
}

// TopicSummary is a topic in brief. Partitioner is empty if producers choose the partitions.
type TopicSummary struct {
	Name        string `json:"name"`
	Partitions  int32  `json:"partitions"`
	Active      int32  `json:"active"`
	Partitioner string `json:"partitioner"`
	Generation  int    `json:"generation"`
	// Offsets is how many lie between the partitions' starts and ends. No more records than that are stored.
	Offsets      int64  `json:"offsets"`
	Bytes        int64  `json:"bytes"`
	Changing     bool   `json:"changing"`
	FailedChange string `json:"failed_change,omitempty"`
}

// NewTopic asks for a topic. Partitions is 0 for the broker's default.
type NewTopic struct {
	Name       string         `json:"name"`
	Partitions int32          `json:"partitions,omitempty"`
	Settings   catalog.Values `json:"settings,omitempty"`
}

// Deletion names a topic, group or user that is gone.
type Deletion struct {
	Deleted string `json:"deleted"`
}

func (s *server) topics(session *broker.Session, _ *http.Request) (any, error) {
	summaries := []TopicSummary{}
	for _, info := range s.broker.Topics(session) {
		if info.Internal() {
			continue
		}
		described, err := s.broker.DescribeTopic(session, info.Name)
		if IsNotFound(err) { // deleted just now
			continue
		} else if err != nil {
			return nil, err
		}
		summaries = append(summaries, Topic{TopicDescription: *described}.Summary())
	}
	return summaries, nil
}

// Topics returns every topic, sorted by name.
func (c Client) Topics(ctx context.Context) ([]TopicSummary, error) {
	return ask[[]TopicSummary](ctx, c, http.MethodGet, "/topics", nil)
}

func (s *server) topic(session *broker.Session, r *http.Request) (any, error) {
	return s.describe(session, r.PathValue("topic"))
}

func (s *server) describe(session *broker.Session, name string) (any, error) {
	described, err := s.broker.DescribeTopic(session, name)
	if err != nil {
		return nil, err
	}
	layers, err := s.broker.TopicSettings(session, name)
	if access.IsDenial(err) {
		return Topic{TopicDescription: *described}, nil
	}
	return Topic{TopicDescription: *described, Settings: settingsOf(layers)}, err
}

// Topic describes a topic.
func (c Client) Topic(ctx context.Context, name string) (Topic, error) {
	return askTopic[Topic](ctx, c, http.MethodGet, name, "", nil)
}

func (s *server) createTopic(session *broker.Session, _ *http.Request, wanted NewTopic) (any, error) {
	// The reply describes the topic, and it must not be refused once the work is done.
	if err := session.Authorize(access.DescribeTopic, wanted.Name); err != nil {
		return nil, err
	}
	_, err := s.broker.CreateTopic(session, broker.NewTopic{
		Name: wanted.Name, Partitions: cmp.Or(wanted.Partitions, -1), Replicas: -1, Settings: wanted.Settings,
	})
	if err != nil {
		return nil, err
	}
	return s.describe(session, wanted.Name)
}

// CreateTopic creates a topic and describes it.
func (c Client) CreateTopic(ctx context.Context, wanted NewTopic) (Topic, error) {
	return ask[Topic](ctx, c, http.MethodPost, "/topics", wanted)
}

func (s *server) deleteTopic(session *broker.Session, r *http.Request) (any, error) {
	name := r.PathValue("topic")
	return Deletion{name}, s.broker.DeleteTopic(session, name)
}

// DeleteTopic deletes a topic, its records and every group's offsets on it.
func (c Client) DeleteTopic(ctx context.Context, name string) (Deletion, error) {
	return askTopic[Deletion](ctx, c, http.MethodDelete, name, "", nil)
}

// keyQuery has its key in base64, since a key may be any bytes.
type keyQuery struct {
	Key []byte `json:"key"`
}

func (s *server) locateKey(session *broker.Session, r *http.Request, query keyQuery) (any, error) {
	return s.broker.LocateKey(r.Context(), session, r.PathValue("topic"), query.Key)
}

// LocateKey reads a whole topic for one order key.
func (c Client) LocateKey(ctx context.Context, topic string, key []byte) (broker.KeyLocation, error) {
	return askTopic[broker.KeyLocation](ctx, c, http.MethodPost, topic, "/locate", keyQuery{key})
}

func (s *server) flushState(session *broker.Session, r *http.Request) (any, error) {
	return s.broker.FlushState(session, r.PathValue("name"))
}

// FlushState returns what a topic has appended since its last sync.
func (c Client) FlushState(ctx context.Context, topic string) (broker.FlushState, error) {
	return askTopic[broker.FlushState](ctx, c, http.MethodGet, topic, "/flush", nil)
}

func (s *server) browse(session *broker.Session, r *http.Request, search broker.Search) (any, error) {
	return s.broker.Browse(r.Context(), session, r.PathValue("topic"), search)
}

// Browse returns one page of a topic's records.
func (c Client) Browse(ctx context.Context, topic string, search broker.Search) (broker.RecordPage, error) {
	return askTopic[broker.RecordPage](ctx, c, http.MethodPost, topic, "/records", search)
}

package broker

import (
	"context"
	"slices"
	"time"

	"weir/core/access"
	"weir/core/catalog"
	"weir/core/policy"
	"weir/core/route"
)

// TopicDescription is all that an operator may want to know of a topic.
type TopicDescription struct {
	Name        string                 `json:"name"`
	ID          catalog.TopicID        `json:"id"`
	LeaderEpoch int32                  `json:"leader_epoch"`
	Partitions  []PartitionDescription `json:"partitions"`
	Generations []GenerationInfo       `json:"generations"`
	// Producers are those that have written to a routed topic in the last half hour.
	Producers []ProducerInfo `json:"producers"`
	// HeldRecords wait for their producers' old lanes to drain. LateRecords came after such a wait had ended, and
	// UnmatchedFetches crossed a handoff with no group to wait for; both count since the broker started.
	HeldRecords      int64 `json:"held_records"`
	HeldBytes        int64 `json:"held_bytes"`
	LateRecords      int64 `json:"late_records"`
	UnmatchedFetches int64 `json:"unmatched_fetches"`
	// Change is set while one is under way.
	Change *ChangeProgress `json:"change,omitempty"`
	// FailedChange is why the last change that ran in the background did not take effect.
	FailedChange string `json:"failed_change,omitempty"`
}

// PartitionDescription is one partition's extent.
type PartitionDescription struct {
	Start    int64 `json:"start"`
	End      int64 `json:"end"`
	Bytes    int64 `json:"bytes"`
	Segments int   `json:"segments"`
}

// GenerationInfo describes a generation of which records are left. Plugin is empty if producers chose the partitions.
type GenerationInfo struct {
	Number int           `json:"number"`
	Since  time.Time     `json:"since"`
	Plugin string        `json:"plugin"`
	Hash   string        `json:"hash,omitempty"`
	Params policy.Params `json:"params,omitempty"`
	Active int32         `json:"active,omitempty"`
	Cut    []int64       `json:"cut,omitempty"`
	// Handoffs has the offset at which groups wait, for each partition that has one.
	Handoffs map[int32]int64 `json:"handoffs,omitempty"`
	// KnownKeys and TableBytes are the size of the current generation's table of homes.
	KnownKeys  int64 `json:"known_keys,omitempty"`
	TableBytes int64 `json:"table_bytes,omitempty"`
}

// ProducerInfo describes a producer. Hash is murmur2, crc32, fnv1a, custom or unknown.
type ProducerInfo struct {
	ProducerID int64     `json:"producer_id"`
	Host       string    `json:"host"`
	ClientID   string    `json:"client_id"`
	Hash       string    `json:"hash"`
	LastSeen   time.Time `json:"last_seen"`
	// Count is the highest partition count that it has shown it knows.
	Count int32 `json:"count"`
}

// ChangeProgress says how far a change has come. Read and Total count the records whose keys it has to learn.
type ChangeProgress struct {
	Read  int64 `json:"read"`
	Total int64 `json:"total"`
	// Queued is how many more changes wait behind it.
	Queued int `json:"queued"`
}

// DescribeTopic describes a topic.
func (b *Broker) DescribeTopic(s *Session, name string) (*TopicDescription, error) {
	t, err := b.topicFor(s, access.DescribeTopic, name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	view := t.view.Load()
	d := &TopicDescription{
		Name: view.Name, ID: view.ID, LeaderEpoch: view.LeaderEpoch, Producers: t.producers(),
		LateRecords: t.aligner.Late, UnmatchedFetches: t.handoffs.unmatched.Load(), FailedChange: t.failedChange,
	}
	d.HeldRecords, d.HeldBytes = t.aligner.Held()
	for i, g := range t.history {
		d.Generations = append(d.Generations, describeGeneration(g, view.Partitions, i > 0))
	}
	if len(t.changes) > 0 {
		d.Change = &ChangeProgress{Queued: len(t.changes) - 1}
		if survey := t.changes[0].survey; survey != nil {
			d.Change.Read, d.Change.Total = survey.Read.Load(), survey.Total.Load()
		}
	}
	t.mu.Unlock()
	for _, p := range view.partitions {
		offsets, segments := p.log.Offsets(), p.log.Segments(nil)
		described := PartitionDescription{Start: offsets.Start, End: offsets.Committed, Segments: len(segments)}
		for _, segment := range segments {
			described.Bytes += segment.Bytes
		}
		d.Partitions = append(d.Partitions, described)
	}
	s.screenDescription(d)
	return d, nil
}

// producers needs mu.
func (t *topic) producers() []ProducerInfo {
	infos := []ProducerInfo{}
	for _, p := range t.aligner.Producers() {
		infos = append(infos, ProducerInfo{
			ProducerID: p.ProducerID, Host: p.Host, ClientID: p.ClientID, Hash: p.Hashes.String(), LastSeen: p.LastSeen, Count: p.Count,
		})
	}
	return infos
}

func describeGeneration(g *route.Generation, partitions int32, followsRecords bool) GenerationInfo {
	info := GenerationInfo{
		Number: g.Number, Since: time.UnixMilli(g.Millis), Plugin: g.Plugin, Hash: g.Hash, Params: g.Params, Active: g.Active, Cut: g.Cut,
		Handoffs: map[int32]int64{},
	}
	for partition := range partitions {
		if offset, ok := g.Handoff(partition); ok && followsRecords {
			info.Handoffs[partition] = offset
		}
	}
	for _, layer := range g.Homes {
		info.KnownKeys, info.TableBytes = info.KnownKeys+layer.Keys, info.TableBytes+layer.Bytes
	}
	return info
}

// stored needs mu.
func (t *topic) stored() route.Stored {
	return route.Stored{Logs: t.view.Load().logs(), History: slices.Clone(t.history)}
}

// KeyLocation says where an order key lives and has lived.
type KeyLocation struct {
	// Next is the partition of its next record, or -1 if the producer chooses.
	Next  int32        `json:"next"`
	Stays []route.Stay `json:"stays"`
}

// LocateKey reads a whole topic for one order key.
func (b *Broker) LocateKey(ctx context.Context, s *Session, name string, key []byte) (*KeyLocation, error) {
	t, err := b.topicFor(s, access.ReadTopic, name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	router, stored := t.view.Load().router, t.stored()
	t.mu.Unlock()
	location := &KeyLocation{Next: -1}
	if router == nil {
		router = &route.Router{}
	} else {
		to, err := router.Next(key)
		if err != nil {
			return nil, err
		}
		location.Next = to.Partition
	}
	location.Stays, err = stored.Locate(ctx, router, key)
	return location, err
}

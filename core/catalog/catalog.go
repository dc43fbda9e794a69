// Package catalog is what the broker has been told: its topics, their settings and its plugins. One table defines
// every setting.
package catalog

import (
	"encoding/hex"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/policy"
)

// TopicID names a topic for life, where its name may be used again.
type TopicID [16]byte

func (id TopicID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id TopicID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *TopicID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return hex.ErrLength
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Topic is a topic as it was asked for. A change replaces it whole.
type Topic struct {
	ID          TopicID `json:"id"`
	Name        string  `json:"name"`
	Partitions  int32   `json:"partitions"`
	LeaderEpoch int32   `json:"leader_epoch,omitempty"`
	// Lax is set if the topic may have acknowledged records before their sync. Its settings cannot tell that after a
	// crash, since the defaults change ahead of the topics that follow them.
	Lax bool `json:"lax,omitempty"`
	Settings
}

// Settings are the stored values for one topic, or the defaults for all.
type Settings struct {
	// Runtime values beat those from the File.
	Runtime Values `json:"runtime,omitempty"`
	File    Values `json:"file,omitempty"`
}

// Clone returns a copy whose maps can be written to.
func (s Settings) Clone() Settings {
	clone := Settings{Runtime: Values{}, File: Values{}}
	maps.Copy(clone.Runtime, s.Runtime)
	maps.Copy(clone.File, s.File)
	return clone
}

// Equal reports whether both hold the same values.
func (s Settings) Equal(other Settings) bool {
	return maps.Equal(s.Runtime, other.Runtime) && maps.Equal(s.File, other.File)
}

// Over returns the layers of a topic that has these settings.
func (s Settings) Over(defaults Settings) Layers {
	return Layers{Topic: s.Runtime, TopicFile: s.File, Default: defaults.Runtime, DefaultFile: defaults.File}
}

// Plugin is a name that modules have been loaded under. A change replaces it whole.
type Plugin struct {
	Name string `json:"name"`
	// Versions run from the oldest to the one in use. A plugin with none has been removed.
	Versions []Version `json:"versions,omitempty"`
	// FileHash is that of the module last loaded from the plugin directory, if any was.
	FileHash string `json:"file_hash,omitempty"`
}

// Version is one stored module.
type Version struct {
	// Hash is the module's SHA-256, in hexadecimal.
	Hash   string      `json:"hash"`
	Bytes  int         `json:"bytes"`
	Millis int64       `json:"millis"`
	Info   policy.Info `json:"info"`
	// RolledBack is set if a rollback left this version, so that the next one does not return to it.
	RolledBack bool `json:"rolled_back,omitempty"`
}

// Current returns the version that topics use unless they pin another.
func (p *Plugin) Current() Version { return p.Versions[len(p.Versions)-1] }

// Find returns the version whose hash starts with prefix, or the current one if prefix is empty.
func (p *Plugin) Find(prefix string) (Version, error) {
	if prefix == "" {
		return p.Current(), nil
	}
	var found []Version
	for _, version := range p.Versions {
		if strings.HasPrefix(version.Hash, prefix) {
			found = append(found, version)
		}
	}
	switch len(found) {
	case 0:
		return Version{}, fault.New(kerr.InvalidConfig, "plugin %s has no version %s; its current one is %.12s", p.Name, prefix, p.Current().Hash)
	case 1:
		return found[0], nil
	}
	return Version{}, fault.New(kerr.InvalidConfig, "%d versions of plugin %s start with %s: give more of the hash", len(found), p.Name, prefix)
}

// Equal reports whether two resolved configurations are the same.
func (c *Config) Equal(other *Config) bool { return reflect.DeepEqual(c, other) }

// Has reports whether a version is stored.
func (p *Plugin) Has(hash string) bool {
	return slices.ContainsFunc(p.Versions, func(v Version) bool { return v.Hash == hash })
}

package config

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"weir/core/catalog"
	"weir/core/fault"
)

// The file's sections:
//
//	data-dir, plugin-dir, admin,
//	allowed-hosts, allowed-origins  before any section
//	[listeners.NAME]                listen, advertise, authentication, tls-certificate, tls-key, tls-client-ca
//	[broker]                        broker-wide settings
//	[defaults]                      topic settings
//	[topics.NAME]                   partitions, topic settings
//
// Within a section, a name is the parts of a key joined by dots, so flush.policy and "flush.policy" are one name.
const (
	listenersSection = "listeners"
	brokerSection    = "broker"
	defaultsSection  = "defaults"
	topicsSection    = "topics"
)

var (
	sections     = []string{listenersSection, brokerSection, defaultsSection, topicsSection}
	topKeys      = []string{"data-dir", "plugin-dir", "admin", "allowed-hosts", "allowed-origins"}
	listenerKeys = []string{"listen", "advertise", "authentication", "tls-certificate", "tls-key", "tls-client-ca"}
)

// A reader fills a Config from a document.
type reader struct {
	*document
	config *Config
	// seen has the key under which each name was given, and topics has each topic's place in config.
	seen   map[string]toml.Key
	topics map[string]int
}

func (c *Config) read(path string) (err error) {
	if c.document, err = parse(path); err != nil {
		return err
	}
	r := reader{document: c.document, config: c, seen: map[string]toml.Key{}, topics: map[string]int{}}
	for _, key := range r.metadata.Keys() {
		if err := r.take(key); err != nil {
			return r.errorAt(key, err)
		}
	}
	for _, listener := range c.Listeners {
		if listener.Listen == "" {
			return r.errorAt(r.find([]string{listenersSection, listener.Name}),
				fmt.Errorf("listener %q has no address: add listen = %q", listener.Name, DefaultListen))
		}
	}
	if err := c.Limits.Check(); err != nil {
		return r.errorAt(r.find([]string{brokerSection}, fault.Settings(err)...), err)
	}
	return nil
}

// sectionLength returns how many of a key's parts name its section.
func sectionLength(key toml.Key) int {
	switch key[0] {
	case listenersSection, topicsSection:
		return 2
	case brokerSection, defaultsSection:
		return 1
	}
	return 0
}

func (r *reader) take(key toml.Key) error {
	length := sectionLength(key)
	if len(key) <= length {
		return r.takeHeader(key, length)
	}
	section, name := key[:length], dotted(key[length:])
	if table, _ := r.value(key).(map[string]any); r.isTable(key) && length > 0 && len(table) > 0 {
		return nil // its members follow
	}
	set, err := r.setter(section, name)
	if err != nil {
		return r.explain(key, length, err)
	}
	if r.isTable(key) {
		return fmt.Errorf("%s is not a section: write %s = VALUE", key, name)
	}
	identity := append(slices.Clone(section), name).String()
	if first, ok := r.seen[identity]; ok {
		return fmt.Errorf("%s is given twice; the first is on line %d", name, r.line(first))
	}
	r.seen[identity] = key
	value, err := r.text(key)
	if err != nil {
		return err
	}
	return set(value)
}

// takeHeader takes a key that names a section. A listener or topic exists from its header on.
func (r *reader) takeHeader(key toml.Key, sectionLength int) (err error) {
	switch {
	case !r.isTable(key):
		header := append(key[:1:1], "NAME")[:sectionLength]
		return fmt.Errorf("%s must be written as a section that starts with [%s]", key, header)
	case len(key) == 2 && key[0] == listenersSection:
		r.listener(key[1])
	case len(key) == 2:
		_, err = r.topic(key[1])
	}
	return err
}

// setter returns what takes the value of a name in a section, or says that there is no such name.
func (r *reader) setter(section toml.Key, name string) (func(value string) error, error) {
	if len(section) == 0 {
		return r.topSetter(name)
	}
	switch section[0] {
	case listenersSection:
		return r.listenerSetter(r.listener(section[1]), name)
	case brokerSection:
		return func(value string) error { return r.config.Limits.Set(name, value) }, catalog.CheckLimitName(name)
	case defaultsSection:
		return settingSetter(&r.config.Topics.Defaults, name)
	}
	topic, err := r.topic(section[1])
	if err != nil {
		return nil, err
	}
	if name == catalog.PartitionsKey {
		return func(value string) error { return setPartitions(topic, value) }, nil
	}
	return settingSetter(&topic.Settings, name, catalog.PartitionsKey)
}

func (r *reader) topSetter(name string) (func(string) error, error) {
	switch name {
	case "data-dir":
		return func(value string) error { return r.setPath(&r.config.DataDir, value) }, nil
	case "plugin-dir":
		return func(value string) error { return r.setPath(&r.config.PluginDir, value) }, nil
	case "allowed-hosts":
		return func(value string) error { return setHosts(&r.config.AllowedHosts, value) }, nil
	case "allowed-origins":
		return func(value string) error { return setOrigins(&r.config.AllowedOrigins, value) }, nil
	case "admin":
		return func(value string) error { return setAddress(&r.config.Admin, value) }, nil
	}
	return nil, unknownKey(name, slices.Concat(topKeys, sections))
}

func (r *reader) listenerSetter(l *Listener, name string) (func(string) error, error) {
	switch name {
	case "listen":
		return func(value string) error { return setAddress(&l.Listen, value) }, nil
	case "advertise":
		return func(value string) error { return setAdvertised(&l.Advertise, value) }, nil
	case "authentication":
		return func(value string) error { return setAuthentication(&l.Authentication, value) }, nil
	case "tls-certificate":
		return func(value string) error { return r.setPath(&l.TLS.Certificate, value) }, nil
	case "tls-key":
		return func(value string) error { return r.setPath(&l.TLS.Key, value) }, nil
	case "tls-client-ca":
		return func(value string) error { return r.setPath(&l.TLS.ClientCA, value) }, nil
	}
	return nil, unknownKey(name, listenerKeys)
}

func settingSetter(values *catalog.Values, name string, otherNames ...string) (func(string) error, error) {
	return func(value string) (err error) {
		if *values == nil {
			*values = catalog.Values{}
		}
		(*values)[name], err = catalog.Canonical(name, value)
		return err
	}, catalog.CheckSettingName(name, otherNames...)
}

func setPartitions(topic *catalog.FileTopic, value string) error {
	count, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
	if err != nil || count < 1 {
		return fmt.Errorf("partitions cannot be %.80q: it must be a whole number from 1 to %d", value, math.MaxInt32)
	}
	topic.Partitions = int32(count)
	return nil
}

func (r *reader) setPath(field *string, path string) error {
	switch {
	case strings.TrimSpace(path) == "":
		return errors.New("a path cannot be empty")
	case strings.HasPrefix(path, "~"):
		return fmt.Errorf("%.80q starts with ~, which only a shell expands: write the whole path", path)
	case !filepath.IsAbs(path):
		path = filepath.Join(filepath.Dir(r.path), path)
	}
	*field = path
	return nil
}

// listener returns the named listener, which it adds if need be.
func (r *reader) listener(name string) *Listener {
	i := slices.IndexFunc(r.config.Listeners, func(l Listener) bool { return l.Name == name })
	if i < 0 {
		i = len(r.config.Listeners)
		r.config.Listeners = append(r.config.Listeners, Listener{Name: name})
	}
	return &r.config.Listeners[i]
}

// topic returns the named topic, which it adds if need be.
func (r *reader) topic(name string) (*catalog.FileTopic, error) {
	file := &r.config.Topics
	if _, ok := r.topics[name]; !ok {
		if err := catalog.CheckTopicName(name); err != nil {
			return nil, err
		}
		r.topics[name] = len(file.Topics)
		file.Topics = append(file.Topics, catalog.FileTopic{Name: name})
	}
	return &file.Topics[r.topics[name]], nil
}

func unknownKey(name string, valid []string) error {
	return fmt.Errorf("unknown key %.80q; the nearest valid name is %q", name, catalog.Nearest(name, valid))
}

// explain replaces the refusal of a name if the name is right and only its place is wrong.
func (r *reader) explain(key toml.Key, sectionLength int, refusal error) error {
	name := dotted(key[sectionLength:])
	for end := len(key); sectionLength == 2 && end > sectionLength; end-- {
		if r.isTable(key[:end]) {
			return fmt.Errorf("%w. If %.80q is one name, write [%s]", refusal, dotted(key[1:end]), toml.Key{key[0], dotted(key[1:end])})
		}
	}
	switch {
	case slices.Contains(topKeys, name):
		return fmt.Errorf("%s belongs at the top of the file, before any [section]", name)
	case slices.Contains(listenerKeys, name):
		return fmt.Errorf("%s belongs under [listeners.NAME]", name)
	case name == catalog.PartitionsKey:
		return errors.New("partitions belongs under [topics.NAME]; its default is num.partitions under [broker]")
	case sectionLength == 0 && catalog.CheckSettingName(name) == nil:
		return fmt.Errorf("%s belongs under [defaults] or [topics.NAME]", name)
	case sectionLength == 0 && catalog.CheckLimitName(name) == nil:
		return fmt.Errorf("%s belongs under [broker]", name)
	}
	return refusal
}

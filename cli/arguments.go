package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/protocol/admin"
)

const partitionerSetting = "partitioner"

// Proposal collects a change to a topic from a command line. A word may be repeated, since shell completion reads the
// flags twice, but not contradicted.
type Proposal struct {
	broker.Proposal
}

// Count takes a number of partitions.
func (p *Proposal) Count(text string) error {
	count, err := strconv.ParseInt(text, 10, 32)
	switch {
	case err != nil || count < 1:
		return fmt.Errorf("%.80q is not a number of partitions: give a whole number from 1 to %d", text, math.MaxInt32)
	case p.Partitions != 0 && p.Partitions != int32(count):
		return errors.New("the number of partitions is given twice")
	}
	p.Partitions = int32(count)
	return nil
}

// Partitioner takes the name of a partitioner.
func (p *Proposal) Partitioner(name string) error {
	return p.Settings([]string{partitionerSetting + "=" + name})
}

// Settings takes words of the form NAME=VALUE.
func (p *Proposal) Settings(words []string) error {
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		earlier, repeated := p.Set[name]
		switch {
		case !ok || name == "":
			return fmt.Errorf("%.80q is not a setting: write NAME=VALUE, as in retention.ms=30d", word)
		case !utf8.ValidString(word):
			return fmt.Errorf("the setting %.80q is not text in UTF-8", word)
		case repeated && earlier != value:
			return fmt.Errorf("%s is given twice", name)
		}
		if p.Set == nil {
			p.Set = catalog.Values{}
		}
		p.Set[name] = value
	}
	return nil
}

// CountAndSettings takes [PARTITIONS] [NAME=VALUE...].
func (p *Proposal) CountAndSettings(words []string) error {
	if len(words) > 0 && !strings.Contains(words[0], "=") {
		if err := p.Count(words[0]); err != nil {
			return err
		}
		words = words[1:]
	}
	return p.Settings(words)
}

// Removals takes the names of settings to remove.
func (p *Proposal) Removals(names []string) error {
	for _, word := range names {
		if name, _, hasValue := strings.Cut(word, "="); hasValue {
			return fmt.Errorf("give only the name of the setting to remove: %s", name)
		}
	}
	p.Unset = names
	return nil
}

// ParseTimeout reads how long to wait for a change.
func ParseTimeout(text string) (admin.Patience, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < time.Millisecond || timeout > 1000*time.Hour {
		return admin.Patience{}, errors.New("give a duration from 1ms to 1000h, such as 30s")
	}
	return admin.Patience{TimeoutMillis: uint32(timeout.Milliseconds())}, nil
}

// ParseKey reads a key, which is either its own bytes or those in hexadecimal.
func ParseKey(text string, inHex bool) ([]byte, error) {
	if !inHex {
		return []byte(text), nil
	}
	key, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	if err != nil {
		return nil, fmt.Errorf("with --hex, the key must be pairs of hexadecimal digits, such as 00ff2a; %.80q is not", text)
	}
	return key, nil
}

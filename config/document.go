package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

const maxFileBytes = 16 << 20

// A document is a parsed TOML file, seen as a list of keys in the order written.
type document struct {
	path     string
	metadata toml.MetaData
	top      map[string]toml.Primitive
	values   map[string]any
}

var bareUnit = regexp.MustCompile(`=\s*([0-9.]+ ?[A-Za-z]+)\s*(#.*)?$`)

// adviceOn explains the commonest slips, of typing and of pasting, on a line that is not TOML.
func adviceOn(text string, number int) string {
	lines := strings.Split(text, "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	line := strings.TrimSuffix(lines[number-1], "\r")
	switch match := bareUnit.FindStringSubmatch(line); {
	case strings.Contains(line, "\r"):
		return "; its lines end in CR alone: save it with LF or CRLF"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence around the text"
	case strings.Contains(line, "\u00a0"):
		return "; the line has a no-break space: type a plain one"
	case strings.ContainsAny(line, "“”‘’"):
		return "; the line has curly quotes: type straight ones"
	case match != nil:
		return fmt.Sprintf("; a value with a unit needs quotes, as in %q", match[1])
	}
	return ""
}

func parse(path string) (*document, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	d := &document{path: path}
	// Only a Primitive remembers its line.
	var values map[string]toml.Primitive
	if d.metadata, err = toml.Decode(text, &values); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: not valid TOML: %s%s", path, syntax.Position.Line, syntax.Message, adviceOn(text, syntax.Position.Line))
		}
		return nil, d.errorAt(nil, err)
	}
	d.top, d.values = values, map[string]any{}
	for name, primitive := range values {
		var value any
		if err := d.metadata.PrimitiveDecode(primitive, &value); err != nil {
			return nil, d.errorAt(toml.Key{name}, err)
		}
		d.values[name] = value
	}
	return d, nil
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	return string(text), err
}

func (d *document) value(key toml.Key) any {
	var value any = d.values
	for _, part := range key {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value
}

// isTable reports whether key was written as a table, with a header or with braces.
func (d *document) isTable(key toml.Key) bool { return d.metadata.Type(key...) == "Hash" }

// text returns a value as Kafka's tools would send it, so that quotes around a number make no difference.
func (d *document) text(key toml.Key) (string, error) {
	switch value := d.value(key).(type) {
	case string:
		return value, nil
	case int64, bool:
		return fmt.Sprint(value), nil
	case float64:
		// The point stays, or a whole-number setting would take 1.000, meant as a thousand, for 1.
		digits := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(digits, ".") {
			digits += ".0"
		}
		return digits, nil
	case map[string]any:
		return "", fmt.Errorf("%s is both a value and the start of longer names: put each whole name in quotes", key)
	}
	return "", fmt.Errorf("%s takes one string, number or boolean, not a list or a date", key)
}

// find returns the key of the first of the dotted names that a section has, however it is quoted, or else the
// section's first key.
func (d *document) find(section []string, names ...string) toml.Key {
	keys := slices.DeleteFunc(slices.Clone(d.metadata.Keys()), func(key toml.Key) bool {
		return len(key) < len(section) || !slices.Equal(key[:len(section)], section)
	})
	for _, name := range names {
		if i := slices.IndexFunc(keys, func(key toml.Key) bool { return dotted(key[len(section):]) == name }); i >= 0 {
			return keys[i]
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return keys[0]
}

func dotted(parts []string) string { return strings.Join(parts, ".") }

// errorAt puts the file's name and the key's line before err.
func (d *document) errorAt(key toml.Key, err error) error {
	if line := d.line(key); line > 0 {
		return fmt.Errorf("%s:%d: %w", d.path, line, err)
	}
	return fmt.Errorf("%s: %w", d.path, err)
}

// line returns the line of a key, or 0. The library tells positions only in errors, so this provokes one.
func (d *document) line(key toml.Key) int {
	if len(key) == 0 {
		return 0
	}
	primitive := d.top[key[0]]
	for _, part := range key[1:] {
		var table map[string]toml.Primitive
		if d.metadata.PrimitiveDecode(primitive, &table) != nil {
			return 0
		}
		primitive = table[part]
	}
	located, _ := errors.AsType[toml.ParseError](d.metadata.PrimitiveDecode(primitive, new(undecodable)))
	return located.Position.Line
}

type undecodable struct{}

func (*undecodable) UnmarshalTOML(any) error { return errors.ErrUnsupported }

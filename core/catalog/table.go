package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
	"weir/core/policy"
)

// A setting is one row of a table. T is the struct that its value goes into.
type setting[T any] struct {
	name string
	// synonym is Kafka's name for the broker-level default, if that differs.
	synonym string
	// paramsOf makes the row a family: name is a prefix, and its members are parameters of this setting's policy.
	paramsOf string
	form     form
	builtIn  string
	// field points at where the value goes. A setting with one possible value has none.
	field func(*T) any
	doc   string
}

type table[T any] []setting[T]

// fixed is the row of a Kafka setting of which only one value is true of Weir.
func fixed[T any](name, synonym string, kind Type, value, reason string) setting[T] {
	return setting[T]{name: name, synonym: synonym, form: only(kind, value, reason), builtIn: value, doc: reason + "."}
}

// index returns the row that defines name, or -1.
func (t table[T]) index(name string) int {
	for i := range t {
		if t[i].defines(name) {
			return i
		}
	}
	return -1
}

func (s *setting[T]) defines(name string) bool {
	if s.paramsOf != "" {
		return strings.HasPrefix(name, s.name)
	}
	return name == s.name
}

// canonical checks a value of the setting, or of the member of its family that is called name.
func (s *setting[T]) canonical(name, value string) (string, error) {
	if s.paramsOf != "" && !isPlainName(name[len(s.name):], maxPluginNameBytes) {
		return "", invalidSetting("%.80q names no parameter: after %q come 1 to %d %s",
			name, s.name, maxPluginNameBytes, plainCharacters)
	}
	canonical, ok := s.form.read(strings.TrimSpace(value))
	if !ok {
		return "", invalidSetting("%s cannot be %.80q: it must be %s", name, value, s.form.wanted())
	}
	return canonical, nil
}

// store puts a canonical value into its field.
func (s *setting[T]) store(into *T, name, value string) {
	if s.field == nil {
		return
	}
	number := func() int64 {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			panic(fmt.Sprintf("catalog: %s=%q is not canonical", name, value))
		}
		return n
	}
	switch field := s.field(into).(type) {
	case *string:
		*field = value
	case *bool:
		*field = value == s.form.choices[1]
	case *int:
		*field = int(number())
	case *int32:
		*field = int32(number())
	case *int64:
		*field = number()
	case *float64:
		*field, _ = strconv.ParseFloat(value, 64)
	case *Cleanup:
		*field = cleanupOf(value)
	case *Compression:
		*field = compressionOf(value)
	case *time.Duration:
		*field = time.Duration(number()) * time.Millisecond
	case *policy.Params:
		if *field == nil {
			*field = policy.Params{}
		}
		(*field)[name[len(s.name):]] = value
	default:
		panic(fmt.Sprintf("catalog: %s has a field of type %T", name, field))
	}
}

// unknown explains why the table has no row for name. Others are further names that it may have meant.
func (t table[T]) unknown(name string, others ...string) error {
	for _, refusal := range refusals {
		if slices.Contains(refusal.names, name) {
			return invalidSetting("Kafka's setting %s is not supported. %s", name, refusal.reason)
		}
	}
	names := slices.Clone(others)
	for _, s := range t {
		if s.paramsOf != "" {
			names = append(names, s.name+cmp.Or(name[strings.LastIndex(name, ".")+1:], "NAME"))
		} else {
			names = append(names, s.name)
		}
	}
	return invalidSetting("unknown setting %.80q; the nearest valid name is %.80q", name, Nearest(name, names))
}

// Nearest returns the candidate that name most likely meant. There must be at least one.
func Nearest(name string, candidates []string) string {
	if slices.Contains(candidates, name+".policy") {
		return name + ".policy" // "flush" is spelt more like flush.ms, but means the decision as a whole
	}
	const comparedBytes = 100
	clip := func(s string) string { return strings.ToLower(s[:min(len(s), comparedBytes)]) }
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(clip(name), clip(a)) - levenshtein.ComputeDistance(clip(name), clip(b))
	})
}

func invalidSetting(format string, args ...any) error {
	return fault.New(kerr.InvalidConfig, format, args...)
}

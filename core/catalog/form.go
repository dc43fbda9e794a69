package catalog

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Type is a setting's type, numbered as in DescribeConfigs.
type Type int8

// The types in use.
const (
	TypeBoolean Type = 1
	TypeString  Type = 2
	TypeInt     Type = 3
	TypeLong    Type = 5
	TypeDouble  Type = 6
	TypeList    Type = 7
)

// A form is the set of values that a setting takes.
type form struct {
	kind Type
	// read returns a value's canonical spelling, or false if the form does not have it.
	read func(value string) (string, bool)
	// summary names the values for the manual, and advice adds to it in a refusal.
	summary, advice string
	// choices are the two values of a form that fills a bool: false, then true.
	choices [2]string
	units   []unit
}

func (f form) wanted() string { return f.summary + f.advice }

type unit struct {
	name   string
	factor int64
}

const dayMillis = 24 * 60 * 60 * 1000

// The manual prints a default in the first unit that divides it.
var (
	sizeUnits = []unit{
		{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1},
		{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3},
	}
	durationUnits = []unit{{"d", dayMillis}, {"h", 60 * 60 * 1000}, {"m", 60 * 1000}, {"s", 1000}, {"ms", 1}}
)

func count(low, high int64) form { return quantity("a whole number", "", nil, low, high) }

func size(low, high int64) form {
	return quantity("a size", ", in bytes or with one unit, such as 512 KiB, 100 MB or 1 GiB", sizeUnits, low, high)
}

func duration(low, high int64) form {
	return quantity("a duration", ", in milliseconds or with one unit, such as 30s, 15m, 12h or 7d", durationUnits, low, high)
}

func quantity(noun, advice string, units []unit, low, high int64) form {
	f := form{kind: TypeInt, advice: advice, units: units, summary: fmt.Sprintf("%s from %d to %d", noun, low, high)}
	if high > math.MaxInt32 {
		f.kind = TypeLong
	}
	if high == math.MaxInt64 {
		f.summary = fmt.Sprintf("%s of %d or more", noun, low)
	}
	f.read = func(value string) (string, bool) {
		n, ok := readQuantity(value, f.units)
		return strconv.FormatInt(n, 10), ok && low <= n && n <= high
	}
	return f
}

// readQuantity reads an integer, or a decimal number and a unit that together make an integer.
func readQuantity(value string, units []unit) (int64, bool) {
	const maxDigits = 30
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return n, true
	}
	suffix := strings.TrimLeft(value, "0123456789.")
	digits := value[:len(value)-len(suffix)]
	if strings.TrimSpace(suffix) == "M" {
		return 0, false // it could mean minutes or months
	}
	for _, u := range units {
		if len(digits) > maxDigits || !strings.EqualFold(strings.TrimSpace(suffix), u.name) {
			continue
		}
		amount, ok := new(big.Rat).SetString(digits)
		if !ok {
			break
		}
		amount.Mul(amount, big.NewRat(u.factor, 1))
		return amount.Num().Int64(), amount.IsInt() && amount.Num().IsInt64()
	}
	return 0, false
}

// either is the form of a setting that fills a bool.
func either(kind Type, off, on string) form {
	return form{kind: kind, summary: off + " or " + on, choices: [2]string{off, on}, read: func(value string) (string, bool) {
		if strings.EqualFold(value, on) {
			return on, true
		}
		return off, strings.EqualFold(value, off)
	}}
}

func only(kind Type, sole, reason string) form {
	return form{kind: kind, summary: cmp.Or(sole, "empty"), advice: ". " + reason, read: func(value string) (string, bool) {
		return sole, strings.EqualFold(value, sole)
	}}
}

func oneOf(names ...string) form {
	return form{kind: TypeString, summary: "one of " + strings.Join(names, ", "), read: func(value string) (string, bool) {
		value = strings.ToLower(value)
		return value, slices.Contains(names, value)
	}}
}

// listOf keeps the items in the order given, so that a tool reads back what it set.
func listOf(names ...string) form {
	return form{kind: TypeList, summary: "any of " + strings.Join(names, " and ") + ", with commas between", read: func(value string) (string, bool) {
		var items []string
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); !slices.Contains(names, item) {
				return "", value == ""
			}
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
		return strings.Join(items, ","), true
	}}
}

var fraction = form{kind: TypeDouble, summary: "a number from 0 to 1", read: func(value string) (string, bool) {
	n, err := strconv.ParseFloat(value, 64)
	return strconv.FormatFloat(n, 'g', -1, 64), err == nil && 0 <= n && n <= 1
}}

// ListItems returns the items of a list that has commas or spaces between them.
func ListItems(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

const (
	maxPluginNameBytes = 64
	maxHashDigits      = 64
	maxParamBytes      = 4096
)

var pluginName = form{
	kind:    TypeString,
	summary: "NAME or NAME@HASH",
	advice:  fmt.Sprintf(", where NAME is a plugin's name of 1 to %d %s", maxPluginNameBytes, plainCharacters),
	read: func(value string) (string, bool) {
		name, hash, pinned := strings.Cut(value, "@")
		if !pinned {
			return name, isPlainName(name, maxPluginNameBytes)
		}
		hash = strings.ToLower(hash)
		isHash := hash != "" && len(hash) <= maxHashDigits && strings.Trim(hash, "0123456789abcdef") == ""
		return name + "@" + hash, isHash && isPlainName(name, maxPluginNameBytes)
	},
}

var paramText = form{
	kind:    TypeString,
	summary: fmt.Sprintf("text of up to %d bytes", maxParamBytes),
	advice:  ", in UTF-8 and without control characters",
	read: func(value string) (string, bool) {
		return value, len(value) <= maxParamBytes && utf8.ValidString(value) && !strings.ContainsFunc(value, unicode.IsControl)
	},
}

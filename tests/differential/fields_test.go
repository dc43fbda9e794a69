//go:build compat

package differential

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ownPrefix starts the names that stories make up.
const ownPrefix = "x"

var (
	// uncompared fields hold wording, or say where a broker runs.
	uncompared = []string{
		"Version", "UnknownTags", "ErrorMessage", "ErrorRecords", "Documentation", "Port", "ClusterID", "TotalBytes", "UsableBytes",
		"IsDefault", // of DescribeConfigs v0, which Kafka no longer serves
	}
	// clockFields are compared only for being set.
	clockFields = []string{"LogAppendTime", "StartTimestamp", "LastTimestamp", "LastFetchTimestamp", "LastCaughtUpTimestamp"}
	// keyFields tell the elements of an array apart, since their order has no meaning. The first that is set counts.
	keyFields = []string{
		"Topic", "ResourceName", "Group", "TransactionalID", "Key", "Name", "Feature", "TopicID", "MemberID", "InstanceID", "Partition",
		"ApiKey", "FirstOffset", "ProducerID", "Mechanism",
	}
	// foreign matches what a list has from other stories, and the brokers' own topics.
	foreign = regexp.MustCompile(`^(` + ownPrefix + `\w+[a-z-]+\d+-.*|__consumer_offsets|__transaction_state|any|` + markerTopic + `)$`)
)

// fields is a reply, as the value at each path such as .Topics[orders].Partitions[0].ErrorCode.
type fields map[string]field

type field struct {
	name       string
	value      any
	translated bool
}

func (f fields) text(path string) string {
	found, ok := f[path]
	if !ok {
		return "absent"
	}
	return fmt.Sprint(found.value)
}

// codes lists the reply's errors.
func (f fields) codes() string {
	var codes []string
	for _, found := range f {
		if found.name == "ErrorCode" && found.value != "NONE" {
			codes = append(codes, fmt.Sprint(found.value))
		}
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

type flattener struct {
	fields
	prefix string
	ids    map[id]any
}

// flatten replaces the ids that are in ids. A nil response stands for a closed connection.
func (p *pair) flatten(response kmsg.Response, ids map[id]any) fields {
	f := flattener{fields{}, p.prefix, ids}
	if response == nil {
		return fields{".Connection": {name: "ErrorCode", value: "closed"}}
	}
	f.walk("", "", reflect.ValueOf(response))
	return f.fields
}

func (f flattener) walk(path, name string, v reflect.Value) {
	switch {
	case slices.Contains(uncompared, name):
	case name == "RecordBatches":
		f.walk(path, "", reflect.ValueOf(decodeBatches(v.Bytes())))
	case v.Kind() == reflect.Pointer && v.IsNil():
		f.fields[path] = field{value: "null"}
	case v.Kind() == reflect.Pointer:
		f.walk(path, name, v.Elem())
	case v.Kind() == reflect.Struct:
		f.walkStruct(path, v)
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		f.walkArray(path, v)
	default:
		f.fields[path] = f.leaf(name, v)
	}
}

// walkStruct takes only the code from what has failed, which is all that clients look at. A join is the exception: its
// refusal may carry the member's id.
func (f flattener) walkStruct(path string, v reflect.Value) {
	if fetched, ok := v.Interface().(kmsg.FetchResponseTopicPartition); ok {
		v = reflect.ValueOf(withoutLaterAborts(fetched))
	}
	code := v.FieldByName("ErrorCode")
	failed := code.IsValid() && code.Int() != 0
	for field, value := range v.Fields() {
		if !failed || field.Name == "ErrorCode" || field.Name == "MemberID" && code.Int() == int64(kerr.MemberIDRequired.Code) {
			f.walk(path+"."+field.Name, field.Name, value)
		}
	}
}

// withoutLaterAborts drops the aborted transactions that begin after the reply's records. Kafka may list some.
func withoutLaterAborts(fetched kmsg.FetchResponseTopicPartition) kmsg.FetchResponseTopicPartition {
	batches := decodeBatches(fetched.RecordBatches)
	fetched.AbortedTransactions = slices.DeleteFunc(slices.Clone(fetched.AbortedTransactions), func(a kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return len(batches) == 0 || a.FirstOffset > batches[len(batches)-1].FirstOffset
	})
	return fetched
}

func (f flattener) walkArray(path string, v reflect.Value) {
	for i := range v.Len() {
		key := f.keyOf(v.Index(i), i)
		if partitions := v.Index(i).FieldByName("Partitions"); partitions.IsValid() && partitions.Len() == 0 && !v.Index(i).FieldByName("ErrorCode").IsValid() {
			continue // it says nothing
		}
		if !foreign.MatchString(key) || strings.HasPrefix(key, f.prefix) {
			f.walk(path+"["+key+"]", "", v.Index(i))
		}
	}
}

func (f flattener) keyOf(element reflect.Value, index int) string {
	if strings.HasSuffix(element.Type().Name(), "QuotasResponseEntryEntity") {
		return element.FieldByName("Type").String() // a user and a client id may have one name
	}
	for _, name := range keyFields {
		key := reflect.Indirect(element.FieldByName(name))
		if key.IsValid() && (key.CanInt() || !key.IsZero()) {
			return fmt.Sprint(f.leaf(name, key).value)
		}
	}
	return fmt.Sprint(index)
}

func (f flattener) leaf(name string, v reflect.Value) field {
	value := v.Interface()
	switch numbers, isNumbers := value.([]int32); {
	case strings.HasSuffix(name, "ErrorCode"):
		value = "NONE"
		if err := kerr.TypedErrorForCode(int16(v.Int())); err != nil {
			value = err.Message
		}
	case slices.Contains(clockFields, name):
		value = v.Int() > 0
	case isNumbers:
		value = slices.Sorted(slices.Values(numbers))
	case v.Type() == reflect.TypeFor[[]string]():
		value = slices.Sorted(slices.Values(value.([]string)))
	case idKinds[name] != "":
		if ours := f.ids[id{idKinds[name], value}]; ours != nil {
			return field{name, ours, true}
		}
	}
	return field{name: name, value: value}
}

var clutter = regexp.MustCompile(`"|,?"UnknownTags":\{\}|,"\w+ID":\[0(,0){15}\]`)

// spell returns a request as text for a report.
func spell(request kmsg.Request) string {
	text, _ := json.Marshal(request)
	return clutter.ReplaceAllString(string(text), "")
}

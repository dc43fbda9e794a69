//go:build compat

package differential

import (
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

// idKinds has the fields whose values each broker makes up for itself. Fields of one kind share their values.
var idKinds = map[string]string{
	"TopicID": "topic", "MemberID": "member", "LeaderID": "member", "SessionID": "session", "Dir": "directory",
	"ProducerID": "producer", "ProducerIDFilters": "producer",
}

type id struct {
	kind  string
	value any
}

// identities pairs Weir's ids with Kafka's, as they first appear at the same place in two replies.
type identities struct{ toKafka, toWeir map[id]any }

func newIdentities() *identities { return &identities{toKafka: map[id]any{}, toWeir: map[id]any{}} }

// isNone is true of the values that say that there is no id, on which the brokers must agree.
func (i id) isNone() bool {
	switch value := i.value.(type) {
	case int64:
		return value < 0
	case nil:
		return true
	}
	return reflect.ValueOf(i.value).IsZero()
}

func (ids *identities) learn(weir, kafka fields) {
	for path, ours := range weir {
		theirs := kafka[path]
		a, b := id{idKinds[ours.name], ours.value}, id{idKinds[theirs.name], theirs.value}
		if a.kind == "" || b.kind == "" || a.isNone() || b.isNone() || theirs.translated || ids.toKafka[a] != nil {
			continue
		}
		ids.toKafka[a], ids.toWeir[b] = b.value, a.value
	}
}

// forKafka returns a copy of a request with Kafka's ids in it.
func (ids *identities) forKafka(t *testing.T, request kmsg.Request) kmsg.Request {
	t.Helper()
	translated := kmsg.RequestForKey(request.Key())
	translated.SetVersion(request.GetVersion())
	harness.Must(t, translated.ReadFrom(request.AppendTo(nil)))
	ids.translate(reflect.ValueOf(translated), "")
	return translated
}

func (ids *identities) translate(v reflect.Value, name string) {
	switch {
	case name == "Records":
		if producer, ok := producerOf(v.Bytes()); ok && ids.toKafka[id{"producer", producer}] != nil {
			setProducer(v.Bytes(), ids.toKafka[id{"producer", producer}].(int64))
		}
	case v.Kind() == reflect.Pointer:
		if !v.IsNil() {
			ids.translate(v.Elem(), name)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				ids.translate(value, field.Name)
			}
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			ids.translate(v.Index(i), name)
		}
	default:
		if theirs := ids.toKafka[id{idKinds[name], v.Interface()}]; theirs != nil {
			v.Set(reflect.ValueOf(theirs))
		}
	}
}

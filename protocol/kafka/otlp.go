package kafka

// A push is OpenTelemetry's MetricsData, in protobuf. These are the fields that are read, by number:
//
//	MetricsData      1 ResourceMetrics
//	ResourceMetrics  1 Resource > 1 KeyValue          2 ScopeMetrics > 2 Metric
//	KeyValue         1 key                            2 AnyValue > 1 string
//	Metric           1 name                           5 Gauge > 1 NumberDataPoint > 4 double
//
// The generated types would be registered at every start of the binary, for the sake of three numbers.

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// telemetry is what is kept of a push.
type telemetry struct {
	group string
	// gauges has those that were subscribed to, and that have a value.
	gauges    map[string]float64
	malformed bool
}

type fieldPath []protowire.Number

func (t *telemetry) decode(data []byte) bool {
	t.gauges = map[string]float64{}
	t.each(data, fieldPath{1, 1, 1}, func(label []byte) {
		if string(t.last(label, 1)) == "group_id" {
			t.group = string(t.last(label, 2, 1))
		}
	})
	t.each(data, fieldPath{1, 2, 2}, func(metric []byte) {
		name, double := string(t.last(metric, 1)), t.last(metric, 5, 1, 4)
		if len(double) != 8 || !slices.Contains(subscribedMetrics, name) {
			return
		}
		// Java sends NaN for an average of nothing.
		if value := math.Float64frombits(binary.LittleEndian.Uint64(double)); value >= 0 && !math.IsInf(value, 0) {
			t.gauges[name] = value
		}
	})
	return !t.malformed
}

// each visits the bytes of every field at the end of a path of nested messages.
func (t *telemetry) each(message []byte, path fieldPath, visit func([]byte)) {
	if len(path) == 0 {
		visit(message)
		return
	}
	for len(message) > 0 {
		number, kind, tagBytes := protowire.ConsumeTag(message)
		size := -1
		if tagBytes > 0 && kind != protowire.StartGroupType { // groups nest without bound, and OTLP has none
			size = protowire.ConsumeFieldValue(number, kind, message[tagBytes:])
		}
		if size < 0 {
			t.malformed = true
			return
		}
		value := message[tagBytes : tagBytes+size]
		if message = message[tagBytes+size:]; kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if number == path[0] {
			t.each(value, path[1:], visit)
		}
	}
}

func (t *telemetry) last(message []byte, path ...protowire.Number) (value []byte) {
	t.each(message, path, func(found []byte) { value = found })
	return value
}

package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
)

// jsonRecord is a line of `weir consume --json` and of `weir produce --from-json`.
type jsonRecord struct {
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Time      time.Time `json:"time"`
	Key       jsonBytes `json:"key"`
	Value     jsonBytes `json:"value"`
	Headers   []header  `json:"headers,omitempty"`
}

type header struct {
	Key   jsonBytes `json:"key"`
	Value jsonBytes `json:"value"`
}

// jsonBytes is null, a string if the bytes are UTF-8, and otherwise {"base64": "..."}.
type jsonBytes []byte

type inBase64 struct {
	Base64 []byte `json:"base64"`
}

func (b jsonBytes) MarshalJSON() ([]byte, error) {
	switch {
	case b == nil:
		return []byte("null"), nil
	case utf8.Valid(b):
		return json.Marshal(string(b))
	}
	return json.Marshal(inBase64{b})
}

func (b *jsonBytes) UnmarshalJSON(encoded []byte) error {
	var text string
	var binary inBase64
	switch {
	case string(encoded) == "null":
		*b = nil
	case json.Unmarshal(encoded, &text) == nil:
		*b = []byte(text)
	case json.Unmarshal(encoded, &binary) == nil && binary.Base64 != nil:
		*b = binary.Base64
	default:
		return errors.New(`a key or value must be a string, null or {"base64": "..."}`)
	}
	return nil
}

// parseRecord takes a line's key, value, headers and time, and not where it was stored.
func parseRecord(line []byte) (*kgo.Record, error) {
	if !utf8.Valid(line) || !json.Valid(line) || !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		return nil, errors.New(`it is not one JSON object in UTF-8, such as {"key": "k", "value": "v"}`)
	}
	var parsed jsonRecord
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&parsed); err != nil {
		return nil, err
	}
	record := &kgo.Record{Key: parsed.Key, Value: parsed.Value, Timestamp: parsed.Time}
	for _, h := range parsed.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(h.Key), Value: h.Value})
	}
	return record, nil
}

// RecordFormat says how records are printed as text.
type RecordFormat struct {
	// KeySeparator, unless empty, follows each record's key.
	KeySeparator string
	// Delimiter follows each record.
	Delimiter string
	// Verbose puts a line before each record, with its place, time, key and headers.
	Verbose bool
}

// recordPrinter leaves write errors to its writer's Flush.
type recordPrinter struct {
	RecordFormat
	out             *bufio.Writer
	asJSON, escapes bool
}

func (o Output) recordPrinter(format RecordFormat) recordPrinter {
	return recordPrinter{format, bufio.NewWriter(o.Out), o.JSON, isTerminal(o.Out)}
}

func (p recordPrinter) print(r *kgo.Record) error {
	if p.asJSON {
		return p.printJSON(r)
	}
	if p.Verbose {
		fmt.Fprintf(p.out, "# partition %d, offset %d, %s", r.Partition, r.Offset, r.Timestamp.UTC().Format("2006-01-02T15:04:05.000Z"))
		if r.Key != nil {
			fmt.Fprintf(p.out, ", key %q", r.Key)
		}
		for _, h := range r.Headers {
			fmt.Fprintf(p.out, ", header %q=%q", h.Key, h.Value)
		}
		if r.Value == nil {
			fmt.Fprint(p.out, ", no value")
		}
		fmt.Fprintln(p.out)
	}
	if p.KeySeparator != "" {
		p.write(r.Key, p.KeySeparator)
	}
	p.write(r.Value, p.Delimiter)
	return nil
}

func (p recordPrinter) write(content []byte, end string) {
	if p.escapes {
		content = []byte(Printable(string(content)))
	}
	_, _ = p.out.Write(content)
	_, _ = p.out.WriteString(end)
}

func (p recordPrinter) printJSON(r *kgo.Record) error {
	record := jsonRecord{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Time: r.Timestamp.UTC(), Key: r.Key, Value: r.Value}
	for _, h := range r.Headers {
		record.Headers = append(record.Headers, header{[]byte(h.Key), h.Value})
	}
	var page Page
	var line bytes.Buffer
	if err := page.json(record); err != nil {
		return err
	}
	err := json.Compact(&line, page.text.Bytes())
	fmt.Fprintln(p.out, &line)
	return err
}

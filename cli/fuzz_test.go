package cli

import (
	"testing"

	"weir/core/broker"
)

// FuzzText gives any text to the readers of record lines and arguments. A refusal must say something.
func FuzzText(f *testing.F) {
	for _, text := range []string{`{"key": {"base64": "AA=="}, "value": null, "headers": [{"key": "h", "value": "v"}]}`, "-10", "2h", "2026-01-02T03:04:05Z", "end"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		record, recordErr := parseRecord([]byte(text))
		if (record == nil) == (recordErr == nil) {
			t.Fatalf("the record is %v, and the error %v", record, recordErr)
		}
		_, timeoutErr := ParseTimeout(text)
		for _, err := range []error{recordErr, timeoutErr, new(Position).Parse(text), ParseResetTarget(text, new(broker.Reset))} {
			if err != nil && err.Error() == "" {
				t.Fatal("a refusal is empty")
			}
		}
	})
}

package catalog

import "testing"

// FuzzValues gives every setting any text. What one takes must have a spelling that it reads back as itself.
func FuzzValues(f *testing.F) {
	for _, value := range []string{"1 GiB", "7d", "1.5h", "-1", "0.5", "compact,delete", "sticky@ab12", "TRUE", "9223372036854775807 B", "."} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		checkSpellings(t, topicSettings, value)
		checkSpellings(t, brokerSettings, value)
		checkSpellings(t, groupSettings, value)
	})
}

func checkSpellings[Into any](t *testing.T, rows table[Into], value string) {
	t.Helper()
	for i := range rows {
		row := &rows[i]
		spelt, ok := row.form.read(value)
		if !ok {
			continue
		}
		if again, ok := row.form.read(spelt); !ok || again != spelt {
			t.Fatalf("%s reads %q as %q, and that as %q (%t)", row.name, value, spelt, again, ok)
		}
		row.store(new(Into), row.name, spelt)
	}
}

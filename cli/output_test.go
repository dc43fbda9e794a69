package cli

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"weir/core/broker"
	"weir/protocol/admin"
)

func TestUsersTextStaysTextOnItsOwnLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var page, encoded strings.Builder
		write := func(p *Page) {
			p.Line("%s\xff", text)
			p.Table(Table{{text, "\t\n\x9b"}})
		}
		if (Output{Out: &page}).Print(text, write) != nil || (Output{Out: &encoded, JSON: true}).Print(text, write) != nil {
			t.Fatal("printing failed")
		}
		all := page.String() + encoded.String()
		acts := func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }
		if strings.Count(all, "\n") != 3 || strings.ContainsFunc(all, acts) || strings.ToValidUTF8(all, "") != all {
			t.Fatalf("printed %q", all)
		}
		var decoded string
		if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || decoded != text {
			t.Fatalf("the JSON reads as %q: %v", decoded, err)
		}
	})
}

func TestWords(t *testing.T) {
	surveying := admin.Topic{TopicDescription: broker.TopicDescription{Change: &broker.ChangeProgress{Read: 1000, Total: 4000}}}
	for _, c := range [][2]string{
		{number(999), "999"},
		{number(-123456), "-123,456"},
		{counted(1234567, "key"), "1,234,567 keys"},
		{byteSize(1023), "1023 B"},
		{byteSize(3 << 29), "1.5 GiB"},
		{percent(1, 10000), "0.010%"},
		{progressOf(surveying), "learning where keys live, 25% (1,000 of 4,000 records)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, not %q", c[0], c[1])
		}
	}
}

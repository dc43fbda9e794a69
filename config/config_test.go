package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"weir/core/catalog"
	"weir/core/fault"
)

const clean = `data-dir = "/srv/weir"
admin = "127.0.0.1:1"

[listeners.inner]
listen = "127.0.0.1:2"

[listeners.outer]
listen = "[::1]:3"
advertise = "weir.example:4"

[broker]
num.partitions = 3
auto.create.topics.enable = false
log.retention.check.interval.ms = 2000

[defaults]
retention.ms = 86400000

[topics."shop.orders"]
partitions = 4
flush.policy = "interval"
flush.param.ms = 100
segment.bytes = 1048576

[topics.empty]
`

func load(t *testing.T, text string, flags Flags) (*Config, error) {
	t.Helper()
	flags.Path = filepath.Join(t.TempDir(), "broker.toml")
	if err := os.WriteFile(flags.Path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(flags)
}

func mustLoad(t *testing.T, text string, flags Flags) *Config {
	t.Helper()
	c, err := load(t, text, flags)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestCleanFile(t *testing.T) {
	c := mustLoad(t, clean, Flags{})
	expect(t, []string{c.DataDir, c.PluginDir, c.Admin}, []string{"/srv/weir", "", "127.0.0.1:1"})
	expect(t, c.Listeners, []Listener{{Name: "inner", Listen: "127.0.0.1:2", Advertise: ""}, {Name: "outer", Listen: "[::1]:3", Advertise: "weir.example:4"}})
	expect(t, []any{c.Limits.DefaultPartitions, c.Limits.AutoCreateTopics, c.Limits.RetentionCheckEvery},
		[]any{int32(3), false, 2 * time.Second})
	expect(t, c.Topics, catalog.File{
		Defaults: catalog.Values{"retention.ms": "86400000"},
		Topics: []catalog.FileTopic{
			{Name: "shop.orders", Partitions: 4, Settings: catalog.Values{
				"flush.policy": "interval", "flush.param.ms": "100", "segment.bytes": "1048576"}},
			{Name: "empty"},
		},
	})
}

func TestOtherSpellingsReadTheSame(t *testing.T) {
	pattern := func(from, to string) string { return regexp.MustCompile(from).ReplaceAllString(clean, to) }
	want := mustLoad(t, clean, Flags{})
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + clean,
		"no last newline":  strings.TrimSpace(clean),
		"quoted values":    pattern(`= (\w+)`, `= "$1"`),
		"quoted names":     pattern(`(?m)^([a-z.-]+) =`, `"$1" =`),
		"half-quoted name": pattern(`flush.param.ms`, `flush."param.ms"`),
		"indented":         pattern(`(?m)^(.+)$`, "\t$1  # note"),
		"units":            strings.NewReplacer("86400000", `"1d"`, "1048576", `"1 MiB"`, "2000", "2_000").Replace(clean),
		"all at once":      "\ufeff" + strings.NewReplacer("\n", "\r\n", "86400000", `"24 h"`, "1048576", `'1024KiB'`, "2000", `"2s"`, "segment.bytes", `"segment.bytes"`).Replace(clean),
		"braces":           pattern(`flush.policy.*\n.*`, `flush = {policy = "interval", param = {ms = 100}}`),
		"subsection":       pattern(`(flush.param.ms.*)\n(.*)`, "$2\n[topics.'shop.orders'.flush.param]\nms = 100"),
	} {
		t.Run(name, func(t *testing.T) {
			if text == clean {
				t.Fatal("the text was not respelled")
			}
			got := mustLoad(t, text, Flags{})
			expect(t, got.Startup, want.Startup)
			expect(t, got.Topics, want.Topics)
		})
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	for _, c := range []struct{ text, line, cause string }{
		{"\ndata_dir = 'x'", "2", `nearest valid name is "data-dir"`},
		{"\ufeff\r\n\r\n[default]\r\nretention.ms = 1", "3", `nearest valid name is "defaults"`},
		{"[topic.a]\npartitions = 1", "1", `nearest valid name is "topics"`},
		{"[listeners.a]\nlisten = ':1'\nadvertize = 'a:1'", "3", `nearest valid name is "advertise"`},
		{"[broker]\nnum.partition = 2", "2", `nearest valid name is "num.partitions"`},
		{"[topics.a]\npartitions = 1\n[topics.b]\npartitons = 2", "4", `nearest valid name is "partitions"`},
		{"[topics.a]\nretention.ms = 1\n[topics.b]\nretention.ms = 'x'\n[topics.c]\nretention.ms = 1", "4", "a duration"},
		{"[topics]\na = {partitions = 1}\nb = {segment.byte = 1}", "3", `nearest valid name is "segment.bytes"`},
		{"[defaults]\nflush.policy = 'os'\n'flush.policy' = 'os'", "3", "given twice; the first is on line 2"},
		{"[defaults]\nflush.policy = 'os'\nflush.policy = 'os'", "3", "already been defined"},
		{"[topics.a]\n[topics.'a']", "2", "already been defined"},
		{"[defaults]\nflush.param.a.b = 1\nflush.param.a = 2", "3", "both a value and the start of longer names"},
		{"[defaults]\nflush = 'os'", "2", `nearest valid name is "flush.policy"`},
		{"[defaults]\nretention.ms = 1.000", "2", `cannot be "1.0"`},
		{"[defaults]\nretention.ms = 7d", "2", "not valid TOML"},
		{"[defaults]\rretention.ms = 1\r", "1", "end in CR alone"},
		{"```toml\r\n[defaults]\r\n```", "1", "Markdown fence"},
		{"[defaults]\nretention.ms =\u00a01", "2", "no-break space"},
		{"[defaults]\nretention.ms = “7d”", "2", "curly quotes"},
		{"[defaults]\r\nsegment.bytes = 1 GiB\r\n", "2", "quotes"},
		{"[defaults]\nsegment.bytes = '7d'", "2", "a size"},
		{"[defaults]\nretention.ms = '1 GiB'", "2", "a duration"},
		{"[defaults]\ncleanup.policy = ['delete']", "2", "not a list"},
		{"[defaults]\nretention.ms = [{a = 1}]", "2", "not a list"},
		{"[defaults.retention.ms]", "1", "not a section"},
		{"[defaults]\nmessage.format.version = 1", "2", "one record format"},
		{"[defaults]\npartitions = 2", "2", "num.partitions"},
		{"[broker]\nlog.retention.ms = 1", "2", `"retention.ms" under [defaults]`},
		{"[broker]\ndata-dir = 'x'", "2", "top of the file"},
		{"[broker]\nnum.partitions = 3\nmax.partitions = 2", "2", "above max.partitions"},
		{"retention.ms = 1", "1", "under [defaults]"},
		{"num.partitions = 1", "1", "under [broker]"},
		{"listen = ':1'", "1", "under [listeners.NAME]"},
		{"listeners = 'PLAINTEXT://:9092'", "1", "[listeners.NAME]"},
		{"[listeners]\nlisten = ':1'", "2", "[listeners.NAME]"},
		{"[[topics]]\nname = 'a'", "1", "[topics.NAME]"},
		{"[topics.shop.orders]\npartitions = 2", "2", `write [topics."shop.orders"]`},
		{"[topics.shop.orders]", "1", `write [topics."shop.orders"]`},
		{"[topics.'a b']", "1", "a topic cannot be named"},
		{"[topics.a]\npartitions = 0", "2", "from 1 to"},
		{"\n[listeners.a]", "2", "has no address"},
		{"[listeners.a]\nlisten = 9092", "2", "HOST:PORT"},
		{"[listeners.a]\nlisten = 'PLAINTEXT://a:9092'", "2", "HOST:PORT"},
		{"[listeners.a]\nadvertise = '0.0.0.0:1'", "2", "clients cannot connect"},
		{"admin = 'localhost:65536'", "1", "HOST:PORT"},
		{"data-dir = ''", "1", "empty"},
		{"data-dir = '~/weir'", "1", "only a shell expands"},
		{"\xff\xfea\x00d\x00m\x00", "1", "UTF-8"},
	} {
		_, err := load(t, c.text, Flags{})
		if err == nil || !strings.Contains(err.Error(), "broker.toml:"+c.line+": ") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gives %v; want line %s and %q", c.text, err, c.line, c.cause)
		}
	}
}

func TestFlagsBeatTheFile(t *testing.T) {
	c := mustLoad(t, clean, Flags{DataDir: "d", PluginDir: "p", Listen: ":5", Advertise: "h:6", Admin: ":7"})
	expect(t, []string{c.DataDir, c.PluginDir, c.Admin}, []string{"d", "p", ":7"})
	expect(t, c.Listeners, []Listener{{Name: "inner", Listen: ":5", Advertise: "h:6"}, {Name: "outer", Listen: "[::1]:3", Advertise: "weir.example:4"}})
	if _, err := Load(Flags{Listen: "9092"}); err == nil || !strings.HasPrefix(err.Error(), "--listen: ") {
		t.Errorf("a bad flag gives %v", err)
	}
}

func TestDirectoriesAreRelativeToTheFile(t *testing.T) {
	c := mustLoad(t, "data-dir = 'd'\nplugin-dir = '../p'", Flags{})
	beside := filepath.Dir(c.document.path)
	expect(t, []string{c.DataDir, c.PluginDir}, []string{filepath.Join(beside, "d"), filepath.Join(beside, "../p")})
}

func TestNoFileAndAnEmptyOneGiveTheDefaults(t *testing.T) {
	want := Startup{
		DataDir: "data", Admin: "127.0.0.1:9644", Limits: catalog.DefaultLimits(),
		Listeners: []Listener{{Name: "default", Listen: "127.0.0.1:9092"}},
	}
	c, err := Load(Flags{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, c.Startup, want)
	expect(t, mustLoad(t, "", Flags{}).Startup, want)
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	if _, err := Load(Flags{Path: "/dev/zero"}); err == nil || !strings.Contains(err.Error(), "larger than 16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestLocateNamesTheLineOfABrokersRefusal(t *testing.T) {
	c := mustLoad(t, clean, Flags{})
	refusal := errors.New("no")
	for suffix, err := range map[string]error{
		":22: no":   &catalog.FileError{Topic: "shop.orders", Err: fault.About(refusal, "flush.ms", "flush.param.ms", "flush.policy")},
		":19: no":   &catalog.FileError{Topic: "shop.orders", Err: refusal},
		":17: no":   &catalog.FileError{Err: fault.About(refusal, "retention.ms")},
		".toml: no": refusal,
	} {
		if got := c.Locate(err); !strings.HasSuffix(got.Error(), suffix) {
			t.Errorf("got %q; want it to end in %q", got, suffix)
		}
	}
}

func TestTheShippedFileWorksWithItsExamplesSwitchedOn(t *testing.T) {
	text, err := os.ReadFile("../broker.toml")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, mustLoad(t, string(text), Flags{}).Topics, catalog.File{})
	examples := regexp.MustCompile(`(?m)^# ([a-z.-]+ = .*|\[\S+\])$`).ReplaceAllString(string(text), "$1")
	expect(t, mustLoad(t, examples, Flags{}).Topics.Topics[0].Partitions, int32(4))
}

package security

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/access"
	"weir/core/broker"
	"weir/protocol/admin"
	"weir/tests/harness"
)

// routeCase completes a request to a route, whose wildcards all become the name of a topic and a group that exist.
type routeCase struct {
	query, body string
	// filters is set if the reply leaves the name out, and has no error.
	filters bool
}

var routeCases = map[string]routeCase{
	"GET /defaults":                 {},
	"PATCH /defaults":               {body: `{}`},
	"GET /topics":                   {filters: true},
	"POST /topics":                  {body: `{"name": "new"}`},
	"GET /topics/{topic}":           {},
	"PATCH /topics/{topic}":         {body: `{"set": {"retention.ms": "1d"}}`},
	"DELETE /topics/{topic}":        {},
	"POST /topics/{topic}/plan":     {body: `{}`},
	"POST /topics/{topic}/locate":   {body: `{"key": "aw=="}`},
	"GET /topics/{name}/flush":      {},
	"GET /handoffs":                 {filters: true},
	"GET /topics/{topic}/handoffs":  {},
	"POST /topics/{topic}/release":  {query: "?group=" + secret},
	"POST /topics/{topic}/advise":   {body: `{}`},
	"GET /metrics":                  {},
	"GET /groups":                   {filters: true},
	"GET /group":                    {query: "?group=" + secret},
	"DELETE /group":                 {query: "?group=" + secret},
	"POST /group/reset":             {query: "?group=" + secret, body: `{}`},
	"POST /group/explain":           {query: "?group=" + secret, body: `{"watch_ms": 1}`},
	"POST /topics/{topic}/records":  {body: `{}`},
	"POST /backup":                  {},
	"GET /users":                    {},
	"POST /users":                   {body: `{"name": "new", "password": "new", "admin": true}`},
	"DELETE /users":                 {query: "?name=new"},
	"GET /acls":                     {},
	"POST /acls":                    {body: `[]`},
	"DELETE /acls":                  {body: `[]`},
	"PUT /plugins/{name}":           {},
	"GET /plugins":                  {},
	"GET /plugins/{name}/log":       {},
	"POST /plugins/{name}/rollback": {},
	"DELETE /plugins/{name}":        {},
}

// call sends a request to a route. A user with no name gives no login.
func (r *rig) call(user, password, pattern string, headers ...string) (status int, body string) {
	r.t.Helper()
	method, path, _ := strings.Cut(strings.NewReplacer("{topic}", secret, "{name}", secret, "{group}", secret, "{$}", "").Replace(pattern), " ")
	c := routeCases[pattern]
	request, err := http.NewRequestWithContext(r.ctx(), method, "http://"+r.Admin+path+c.query, strings.NewReader(c.body))
	harness.Must(r.t, err)
	if user != "" {
		request.SetBasicAuth(user, password)
	}
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	harness.Must(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	harness.Must(r.t, err)
	return response.StatusCode, string(text)
}

func (r *rig) routeRefuses(user, pattern string) bool {
	status, body := r.call(user, password, pattern)
	if routeCases[pattern].filters {
		return status == http.StatusOK && !strings.Contains(body, secret)
	}
	return status == http.StatusForbidden
}

// growATopic makes a topic with records on both sides of a handoff, and returns how many.
func (r *rig) growATopic() int {
	const keys = 50
	_, err := r.root.CreateTopic(r.ctx(), admin.NewTopic{Name: secret, Partitions: 1, Settings: map[string]string{"partitioner": "spread"}})
	harness.Must(r.t, err)
	send := func() {
		var records []*kgo.Record
		for key := range keys {
			records = append(records, &kgo.Record{Topic: secret, Key: []byte(strconv.Itoa(key))})
		}
		harness.Must(r.t, r.client("root").ProduceSync(r.ctx(), records...).FirstErr())
	}
	send()
	_, err = r.root.ChangeTopic(r.ctx(), secret, admin.TopicChange{Proposal: broker.Proposal{Partitions: 3}})
	harness.Must(r.t, err)
	send()
	return 2 * keys
}

// holdAGroup leaves a group waiting at a handoff.
func (r *rig) holdAGroup() {
	r.growATopic()
	member := r.client("root", kgo.ConsumeTopics(secret), kgo.ConsumerGroup(secret), kgo.DisableAutoCommit())
	go func() {
		for ctx := r.t.Context(); ctx.Err() == nil; {
			member.PollFetches(ctx)
		}
	}()
	harness.Eventually(r.t, "the group waits", func() bool { return !r.routeRefuses("root", "GET /handoffs") })
}

func TestEveryRouteRefusesAUserWithoutTheRight(t *testing.T) {
	r := start(t, saslListener)
	r.addUser("nobody")
	r.addUser("tested")
	r.holdAGroup()
	rights := admin.Rights()
	// GET comes first, while the group waits, and DELETE last.
	patterns := slices.Sorted(maps.Keys(rights))
	firstGet := slices.IndexFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "GET") })
	for _, pattern := range slices.Concat(patterns[firstGet:], patterns[:firstGet]) {
		right := rights[pattern]
		if status, _ := r.call("", "", pattern); (status == http.StatusUnauthorized) == (pattern == "GET /readyz") {
			t.Errorf("%s answers %d without a login", pattern, status)
		}
		if right == access.Public || right == access.LoggedIn {
			continue
		}
		if _, covered := routeCases[pattern]; !covered {
			t.Errorf("%s has no case in routeCases", pattern)
			continue
		}
		acls := allBut("tested", right)
		r.add(acls...)
		if !r.routeRefuses("nobody", pattern) || !r.routeRefuses("tested", pattern) {
			t.Errorf("%s serves a user who lacks %v", pattern, right)
		}
		r.remove(acls[0])
		if r.routeRefuses("tested", pattern) {
			t.Errorf("%s refuses a user who has %v", pattern, right)
		}
		r.remove(acls...)
	}
}

func TestHTTPTakesOnlyTheNamesThatAreAllowed(t *testing.T) {
	r := start(t, saslListener+"advertise = \"advertised.example:9092\"\n")
	for header, want := range map[[2]string]int{
		{"Host", "weir.example:9644"}:       http.StatusOK,
		{"Host", "advertised.example"}:      http.StatusOK,
		{"Host", "other.example"}:           http.StatusForbidden,
		{"Origin", "https://page.example"}:  http.StatusOK,
		{"Origin", "http://page.example"}:   http.StatusForbidden,
		{"Origin", "https://other.example"}: http.StatusForbidden,
	} {
		if status, _ := r.call("root", password, "GET /topics", header[:]...); status != want {
			t.Errorf("%v gives %d, want %d", header, status, want)
		}
	}
	_, wrong := r.call("root", "wrong", "GET /topics")
	status, unknown := r.call("stranger", password, "GET /topics")
	if _, err := r.http("stranger").Topics(r.ctx()); status != http.StatusUnauthorized || wrong != unknown || !errors.Is(err, errLoginFailed) {
		t.Errorf("a wrong password gives %s, and an unknown user %d %s %v", wrong, status, unknown, err)
	}
}

func TestADescriptionHasOnlyWhatItsReaderMaySee(t *testing.T) {
	r := start(t, saslListener)
	r.holdAGroup()
	r.addUser("alice", allow("alice", access.DescribeTopic, secret))
	for user, whole := range map[string]bool{"root": true, "alice": false} {
		topic, err := r.http(user).Topic(r.ctx(), secret)
		harness.Must(t, err)
		waits, err := r.http(user).Handoffs(r.ctx(), secret)
		harness.Must(t, err)
		if len(topic.Settings) > 0 != whole || len(topic.Producers) > 0 != whole || len(waits) > 0 != whole {
			t.Errorf("%s sees %+v and %+v", user, topic, waits)
		}
	}
}

func TestNoNameLeavesTheDataDirectory(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("t")
	const name = "../../escaped"
	r.addUser(name)
	root := kadm.NewClient(r.client("root"))
	harness.Must(t, root.CommitAllOffsets(r.ctx(), name, kadm.Offsets{"t": {0: {Topic: "t", LeaderEpoch: -1}}}))
	if _, err := root.CreateTopic(r.ctx(), 1, 1, nil, name); !errors.Is(err, kerr.InvalidTopicException) {
		t.Errorf("creating the topic gives %v", err)
	}
	if status, body := r.call("root", password, "PUT /plugins/"+url.PathEscape(name)); status != http.StatusBadRequest || !strings.Contains(body, "name") {
		t.Errorf("loading the plugin gives %d %s", status, body)
	}
	r.Stop()
	harness.Must(t, filepath.WalkDir(filepath.Join(r.DataDir, "..", ".."), func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, "escaped") {
			t.Errorf("%s was made", path)
		}
		return err
	}))
}

package tests

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/tests/harness"
)

// groupVersionSets are versions of join, sync, heartbeat, leave, commit, fetch, describe, list and delete.
var groupVersionSets = map[string][9]int16{
	"oldest": {0, 0, 0, 0, 2, 1, 0, 0, 0},
	"middle": {5, 3, 3, 3, 7, 5, 4, 4, 1},
	"newest": {9, 5, 4, 5, 9, 9, 5, 5, 2},
}

// Each file in testdata holds the answers that Apache Kafka 4.4 gave to the same conversation.
func TestGroupAnswersMatchKafka(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("t", 2)
	broker.CreateTopic("u", 1)
	for name := range groupVersionSets {
		recorded, err := os.ReadFile("testdata/group_" + name + ".txt")
		harness.Must(t, err)
		got, want := holdGroupConversation(t, broker.Addr, name), strings.Split(strings.TrimSpace(string(recorded)), "\n")
		if len(got) != len(want) {
			t.Fatalf("%s: got %d answers, want %d", name, len(got), len(want))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Errorf("%s, line %d:\n got %s\nwant %s", name, i+1, got[i], want[i])
			}
		}
	}
}

// groupConversation sends raw requests about one group, and writes down the answers.
type groupConversation struct {
	t        *testing.T
	addr     string
	group    string
	versions *kversion.Versions
	lines    []string
	ids      []string // the random parts of member ids, in order of appearance
}

type groupSpeaker struct {
	*groupConversation
	client     *kgo.Client
	id         string
	instance   *string
	generation int32
}

func holdGroupConversation(t *testing.T, addr, versionSet string) []string {
	c := &groupConversation{t: t, addr: addr, group: versionSet, versions: kversion.Stable()}
	for i, key := range []kmsg.Key{
		kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.OffsetCommit, kmsg.OffsetFetch,
		kmsg.DescribeGroups, kmsg.ListGroups, kmsg.DeleteGroups,
	} {
		c.versions.SetMaxKeyVersion(key.Int16(), groupVersionSets[versionSet][i])
	}
	c.withNoGroupID()
	c.beforeTheGroupExists()
	c.throughTwoGenerations()
	if versionSet != "oldest" {
		c.withAStaticMember()
	}
	return c.lines
}

func (c *groupConversation) speaker(clientID string) *groupSpeaker {
	client := harness.At(c.t, c.addr).Client(kgo.MaxVersions(c.versions), kgo.ClientID(clientID))
	return &groupSpeaker{groupConversation: c, client: client, generation: -1}
}

func (c *groupConversation) withNoGroupID() {
	defer func(group string) { c.group = group }(c.group)
	c.group = ""
	s := c.speaker("nameless")
	s.tryEverything("nameless")
	s.ask("nameless: join", s.joinRequest("range"))
	s.ask("nameless: fetch", s.fetchRequest("u"))
	s.ask("nameless: describe", s.describeRequest())
	s.ask("nameless: delete offsets", s.deleteOffsetsRequest())
	s.ask("nameless: delete", s.deleteRequest())
}

func (c *groupConversation) beforeTheGroupExists() {
	s := c.speaker("stranger")
	s.id, s.generation = "nobody", 1
	s.tryEverything("missing")
	s.ask("missing: join", s.joinRequest("range"))
	s.ask("missing: describe", s.describeRequest())
	s.ask("missing: fetch", s.fetchRequest("t"))
	s.ask("missing: delete", s.deleteRequest())
	s.ask("missing: delete offsets", s.deleteOffsetsRequest())
	s.id, s.generation = "", -1
	hasty := s.joinRequest("range")
	hasty.SessionTimeoutMillis = 5999
	s.ask("short session", hasty)
	s.ask("commit from outside", s.commitRequest(7))
	s.ask("simple: fetch", s.fetchRequest("t"))
	s.ask("simple: describe", s.describeRequest())
	s.ask("simple: list", kmsg.NewPtrListGroupsRequest())
}

func (c *groupConversation) throughTwoGenerations() {
	a, b, outsider := c.speaker("a"), c.speaker("b"), c.speaker("outsider")
	a.joined("a joins", <-a.startJoin())
	a.ask("completing: describe", a.describeRequest())
	a.ask("completing: heartbeat", a.heartbeatRequest())
	a.ask("completing: commit", a.commitRequest(8))
	a.ask("a syncs", a.syncRequest(a))
	vague := a.syncRequest()
	vague.Protocol = nil
	a.ask("a syncs without naming the protocol", vague)
	a.ask("stable: describe", a.describeRequest())
	a.ask("stable: commit", a.commitRequest(9))
	a.ask("stable: delete", a.deleteRequest())
	a.ask("stable: delete offsets", a.deleteOffsetsRequest())
	a.ask("stable: fetch all", a.fetchRequest(""))
	a.ask("stable: list the stable", &kmsg.ListGroupsRequest{StatesFilter: []string{"STABLE"}, TypesFilter: []string{"Classic"}})
	a.ask("stable: list the empty", &kmsg.ListGroupsRequest{StatesFilter: []string{"Empty"}})
	outsider.tryEverything("outsider")
	outsider.ask("outsider: other protocol", outsider.joinRequest("other"))

	joining := b.startJoin()
	harness.Eventually(c.t, "the rebalance", func() bool { return a.send(a.heartbeatRequest()).(*kmsg.HeartbeatResponse).ErrorCode != 0 })
	a.ask("preparing: heartbeat", a.heartbeatRequest())
	a.ask("preparing: sync", a.syncRequest())
	a.ask("preparing: commit", a.commitRequest(10))
	stale := *a
	a.joined("a joins again", <-a.startJoin())
	b.joined("b joins", <-joining)
	stale.ask("stale: heartbeat", stale.heartbeatRequest())
	stale.ask("stale: sync", stale.syncRequest())
	stale.ask("stale: commit", stale.commitRequest(11))
	a.ask("a syncs for b alone", a.syncRequest(b))
	b.ask("b syncs", b.syncRequest())
	b.joined("b repeats its join", <-b.startJoin())
	b.ask("b leaves", b.leaveRequest())
	a.ask("preparing: describe", a.describeRequest())
	a.ask("a leaves", a.leaveRequest())
	a.tryEverything("gone")
	a.ask("empty: describe", a.describeRequest())
	a.ask("empty: fetch", a.fetchRequest("t"))
	a.ask("empty: delete", a.deleteRequest())
	a.ask("deleted: fetch", a.fetchRequest("t"))
}

func (c *groupConversation) withAStaticMember() {
	old, successor := c.speaker("static"), c.speaker("static")
	old.instance, successor.instance = new("instance"), new("instance")
	old.joined("static joins", <-old.startJoin())
	old.ask("static syncs", old.syncRequest(old))
	successor.joined("its successor joins", <-successor.startJoin())
	successor.ask("its successor syncs", successor.syncRequest())
	old.tryEverything("fenced")
	old.ask("fenced: join", old.joinRequest("range"))
	old.ask("static: describe", old.describeRequest())
	old.id = ""
	old.ask("static is removed by its instance id", old.leaveRequest())
	successor.ask("removed: heartbeat", successor.heartbeatRequest())
}

func (s *groupSpeaker) tryEverything(label string) {
	s.ask(label+": heartbeat", s.heartbeatRequest())
	s.ask(label+": sync", s.syncRequest())
	s.ask(label+": commit", s.commitRequest(99))
	s.ask(label+": leave", s.leaveRequest())
}

// send goes straight to the broker, so that the client neither retries nor rewrites anything.
func (s *groupSpeaker) send(request kmsg.Request) kmsg.Response {
	response, err := s.client.SeedBrokers()[0].Request(harness.Context(s.t), request)
	harness.Must(s.t, err)
	return response
}

func (s *groupSpeaker) ask(label string, request kmsg.Request) { s.note(label, s.send(request)) }

// startJoin gets a member id if the broker asks for one, and leaves the join itself waiting.
func (s *groupSpeaker) startJoin() <-chan kmsg.Response {
	if version, _ := s.versions.LookupMaxKeyVersion(kmsg.JoinGroup.Int16()); version >= 4 && s.id == "" && s.instance == nil {
		s.joined("asks for an id", s.send(s.joinRequest("range")))
	}
	answer, request, ctx := make(chan kmsg.Response, 1), s.joinRequest("range"), harness.Context(s.t)
	go func() {
		response, _ := s.client.SeedBrokers()[0].Request(ctx, request)
		answer <- response
	}()
	return answer
}

func (s *groupSpeaker) joined(label string, response kmsg.Response) {
	join, ok := response.(*kmsg.JoinGroupResponse)
	if !ok {
		s.t.Fatalf("%s: no answer", label)
	}
	s.id, s.generation = join.MemberID, join.Generation
	slices.SortFunc(join.Members, func(a, b kmsg.JoinGroupResponseMember) int { return strings.Compare(a.MemberID, b.MemberID) })
	s.note(label, join)
}

var memberIDSuffix = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (c *groupConversation) note(label string, response kmsg.Response) {
	if r, ok := response.(*kmsg.ListGroupsResponse); ok {
		r.Groups = slices.DeleteFunc(r.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.Group != c.group })
	}
	line := memberIDSuffix.ReplaceAllStringFunc(label+" -> "+groupFields(response), func(id string) string {
		if !slices.Contains(c.ids, id) {
			c.ids = append(c.ids, id)
		}
		return fmt.Sprint(slices.Index(c.ids, id))
	})
	c.lines = append(c.lines, line)
}

package group

import (
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
)

// topicShape is what the assignors need to know of a topic.
type topicShape struct {
	id         catalog.TopicID
	partitions int32
}

// SetTopic tells the coordinator of a topic that exists, before Start and whenever one is created or grows. Groups
// whose assignments it computes take that in at once. It calls nothing back.
func (c *Coordinator) SetTopic(name string, id catalog.TopicID, partitions int32) {
	c.Lock()
	defer c.unlockQuietly()
	before, existed := c.topics[name]
	if shape := (topicShape{id, partitions}); shape != before {
		c.topics[name], c.topicNames[id] = shape, name
		c.topicChanged(name, existed)
	}
}

func (c *Coordinator) forgetTopic(name string) {
	if shape, existed := c.topics[name]; existed {
		delete(c.topics, name)
		delete(c.topicNames, shape.id)
		c.topicChanged(name, false)
	}
}

func (c *Coordinator) topicChanged(name string, grew bool) {
	if !c.started || c.closed {
		return
	}
	affected := slices.Collect(maps.Keys(c.readings[name]))
	for id, g := range c.matching {
		for _, p := range g.patterns {
			if !grew && p.matches(name) {
				p.current = false
				affected = append(affected, id)
			}
		}
	}
	slices.Sort(affected)
	for _, id := range slices.Compact(affected) {
		if g := c.groups[id].managed; g != nil {
			if grew {
				g.assignedAt = time.Time{}
			}
			g.topicsChanged = true
			g.invalidate()
		}
	}
}

// pattern is a regular expression that members subscribe by.
type pattern struct {
	expression *regexp.Regexp
	topics     []string // those that match, if current
	current    bool
	weight     int
}

const (
	maxPatternSteps = 1 << 16
	// A class such as \pL takes kilobytes as soon as it is parsed.
	maxUnicodeClasses = 64
)

// Matcher returns what tells whether a client's regular expression matches the whole of a name. It refuses one that
// would take too much memory.
func Matcher(text string) (matches func(name string) bool, err error) {
	if err := checkNames(text); err != nil {
		return nil, err
	}
	p, err := compilePattern(text)
	return p.matches, err
}

// compilePattern returns a pattern that matches nothing with an error.
func compilePattern(text string) (*pattern, error) {
	refuse := func(reason string, cause any) (*pattern, error) {
		return &pattern{}, fault.New(kerr.InvalidRegularExpression, "the pattern %.200q %s: %.200s", text, reason, fmt.Sprint(cause))
	}
	const malformed = "is not a regular expression in RE2's syntax"
	if strings.Count(text, `\p`)+strings.Count(text, `\P`) > maxUnicodeClasses {
		return refuse("has more Unicode classes than the limit", maxUnicodeClasses)
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return refuse(malformed, err)
	}
	steps := stepsOf(parsed)
	if steps > maxPatternSteps {
		return refuse("has more steps, with its repetitions written out, than the limit", maxPatternSteps)
	}
	expression, err := regexp.Compile(text)
	if err != nil {
		return refuse(malformed, err)
	}
	expression.Longest()
	return &pattern{expression: expression, weight: stepBytes * steps}, nil
}

// matches reports whether the pattern matches the whole of a name.
func (p *pattern) matches(name string) bool {
	return p.expression != nil && len(p.expression.FindString(name)) == len(name)
}

// topicsMatching looks at every topic only if one that matches has come or gone.
func (g *managed) topicsMatching(text string) []string {
	if text == "" {
		return nil
	}
	p := g.patterns[text]
	if p == nil {
		p, _ = compilePattern(text) // checked before it was stored
		g.charge(p.weight)
		g.patterns[text], g.coordinator.matching[g.id] = p, g
	}
	if !p.current {
		p.topics, p.current = nil, true
		for name := range g.coordinator.topics {
			if p.matches(name) && g.sight.sees(name) {
				p.topics = append(p.topics, name)
			}
		}
	}
	return p.topics
}

func (g *managed) dropUnusedPatterns() {
	used := map[string]bool{}
	for _, s := range g.seats {
		used[s.pattern] = true
	}
	for text, p := range g.patterns {
		if !used[text] {
			g.charge(-p.weight)
			delete(g.patterns, text)
		}
	}
	if len(g.patterns) == 0 {
		delete(g.coordinator.matching, g.id)
	}
}

// subscriptionOf returns, sorted, the topics that a member names or that its pattern matches.
func (g *managed) subscriptionOf(w wishes) []string {
	return sortedSet(slices.Concat(w.topics, g.topicsMatching(w.pattern)))
}

// sortedSet takes over the slice that it is given.
func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

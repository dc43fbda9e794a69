package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
	"weir/core/home"
	"weir/core/route"
)

const (
	// stepPause lets producers in between the steps of a change.
	stepPause = time.Millisecond
	// Producers are paused for the last round of a survey once a round has taken no longer than quickRound, or after
	// mostRounds, if they write as fast as it reads.
	quickRound = 8 * time.Millisecond
	mostRounds = 64
	// They never wait for one that may be slow. The change fails once mostSetbacks such rounds have gained nothing.
	slowRound    = time.Second
	mostSetbacks = 8
	// A survey can take some 100 MiB, and a new default or plugin starts one on every topic. So only mostLargeSurveys
	// of those with more than smallSurveyRecords to read do their first round at once.
	mostLargeSurveys   = 4
	smallSurveyRecords = 1 << 14
)

// change takes a topic to new settings, a new count or a new plugin version, with a cut if keys could move. A topic's
// changes run one after the other. One without an edit only catches up with the defaults and the plugins.
type change struct {
	// edit rewrites a copy of the topic. It is called with the topic's lock, again just before the change takes effect.
	edit         func(t *topic, next *catalog.Topic) error
	validateOnly bool
	done         chan error

	draft            *draft
	router           *route.Router
	cuts             bool
	survey           *route.Survey // guarded by the topic's lock
	rounds, setbacks int
	lastRound        time.Duration
	// gathers is set if the change needs all of each key's records to be on one partition.
	gathers bool
	// releases is the aligner's count when the topic was last synced.
	releases int64
}

// runChange waits for a change. If ctx ends first, the work goes on.
func (b *Broker) runChange(ctx context.Context, t *topic, c *change) error {
	b.startChange(t, c)
	return c.await(ctx, t)
}

func (c *change) await(ctx context.Context, t *topic) error {
	if len(c.done) == 0 {
		select {
		case err := <-c.done:
			return err
		case <-ctx.Done():
			name := t.view.Load().Name
			return fault.New(kerr.RequestTimedOut, "topic %s is still being changed, and the work goes on: see `weir topic describe %s`", name, name)
		}
	}
	return <-c.done
}

// startChange queues a change, and takes its first step at once if no other is under way.
func (b *Broker) startChange(t *topic, c *change) {
	c.done = make(chan error, 1)
	t.mu.Lock()
	t.changes = append(t.changes, c)
	first := len(t.changes) == 1
	t.mu.Unlock()
	if first {
		b.stepChange(t, c)
	}
}

func (b *Broker) stepChange(t *topic, c *change) {
	finished, err := b.advance(t, c)
	if !finished && err == nil {
		b.tasks.after(stepPause, func() { b.stepChange(t, c) })
		return
	}
	if c.draft != nil { // it was not installed
		c.draft.policies.closeExcept(t.view.Load().policies)
		if c.survey != nil {
			b.removeHomes(c.survey.Layers)
		}
	}
	t.mu.Lock()
	// Whoever asked for a change that got this far may not be waiting any more.
	if err == nil {
		t.failedChange = ""
	} else if (c.edit == nil || c.survey != nil) && !errors.Is(err, route.ErrAbandoned) && !t.gone.Load() {
		b.logger.Error("a topic stays as it was", "topic", t.view.Load().Name, "cause", err)
		t.failedChange = err.Error()
	}
	if t.changes = t.changes[1:]; len(t.changes) > 0 {
		next := t.changes[0]
		b.tasks.after(0, func() { b.stepChange(t, next) })
	}
	t.mu.Unlock()
	c.done <- err
}

func (b *Broker) advance(t *topic, c *change) (finished bool, err error) {
	if c.draft == nil {
		if finished, err = b.beginChange(t, c); finished || err != nil || c.survey != nil {
			return finished, err
		}
	}
	if c.cuts {
		t.mu.Lock()
		held, _ := t.aligner.Held()
		c.releases = t.aligner.Releases
		t.mu.Unlock()
		if held > 0 && (c.survey == nil || c.rounds > 0) && !t.gone.Load() {
			return false, nil
		}
		// This leaves the cut itself little to sync, and no release that a power cut could undo.
		if err := b.syncTopic(t); err != nil {
			return false, err
		}
	}
	if c.survey != nil {
		began := b.clock.Now()
		if err := b.surveyRound(c); err != nil {
			return false, err
		}
		if caughtUp, err := c.noteRound(b.clock.Now().Sub(began)); !caughtUp {
			return false, err
		}
	}
	return b.finishChange(t, c)
}

// noteRound reports whether the next round of a survey will be short enough for producers to wait for.
func (c *change) noteRound(took time.Duration) (caughtUp bool, err error) {
	if c.rounds++; c.rounds > 1 && took > slowRound && took >= c.lastRound {
		c.setbacks++
	}
	if c.lastRound = took; c.setbacks == mostSetbacks {
		return false, fault.New(kerr.PolicyViolation, "records reach topic %s faster than their keys can be read: "+
			"try again when it is quieter, or with a quicker plugin", c.draft.Name)
	}
	return c.rounds > 1 && (took <= quickRound || (c.rounds >= mostRounds && took <= slowRound)), nil
}

func (b *Broker) surveyRound(c *change) error {
	if c.rounds == 0 && c.survey.Size() > smallSurveyRecords {
		b.largeSurveys <- struct{}{}
		defer func() { <-b.largeSurveys }()
	}
	return c.survey.Round(false)
}

// edited returns the topic as the change leaves it. It needs the topic's lock.
func (c *change) edited(t *topic) (catalog.Topic, error) {
	next := t.view.Load().Topic
	if t.gone.Load() {
		return next, unknownTopic(next.Name)
	}
	if next.Settings = next.Clone(); c.edit == nil {
		return next, nil
	}
	err := c.edit(t, &next)
	return next, err
}

func (b *Broker) beginChange(t *topic, c *change) (finished bool, err error) {
	t.mu.Lock()
	view, current := t.view.Load(), t.history.Current().Mapping
	next, err := c.edited(t)
	t.mu.Unlock()
	if err != nil {
		return false, err
	}
	if c.draft, err = b.newDraft(b.topics.current(), next, view); err != nil {
		return false, err
	}
	d := c.draft
	err = b.hasRoom(int(d.Partitions - view.Partitions))
	if c.cuts = !current.Equal(d.mapping); err != nil || c.validateOnly {
		return true, err
	}
	if view.router != nil {
		if lost := view.router.CheckHomes(); lost != nil {
			b.logger.Warn("a topic's table of homes is unusable, so it is learnt again from the records", "topic", view.Name, "cause", lost)
			c.cuts = true
		}
	}
	if !c.cuts && d.policies == view.policies && d.Partitions == view.Partitions && d.Equal(view.Settings) && d.config.Equal(view.config) {
		return true, nil
	}
	if !d.mapping.Routed() {
		return false, nil
	}
	if !c.cuts {
		c.router = new(*view.router)
		c.router.Partitioner = d.policies.partitioner.policy
		return false, nil
	}
	c.router = b.newRouter(t.id, d.mapping, cmp.Or(current.Active, view.Partitions), d.policies.partitioner.policy)
	if d.mapping.NeedsHomes() {
		t.mu.Lock()
		defer t.mu.Unlock()
		name := fmt.Sprintf("%s/%s-%d", home.Dir, t.id, t.history.Current().Number+1)
		c.survey = route.NewSurvey(b.fs, name, view.logs(), t.history, view.router, c.router)
		if c.gathers = d.mapping.KeepsHomes && !current.KeepsHomes; c.gathers {
			c.survey.AsOneEra(t.history)
		}
	}
	return false, nil
}

// abandonChanges cuts short the survey under way, if there is one.
func (t *topic) abandonChanges() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.changes) > 0 && t.changes[0].survey != nil {
		t.changes[0].survey.Abandon.Store(true)
	}
}

func (b *Broker) removeHomes(layers []home.Layer) {
	for _, layer := range layers {
		if layer.File != "" {
			_ = b.fs.Remove(layer.File) // the next start removes what is left
		}
	}
}

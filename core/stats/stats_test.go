package stats

import (
	"slices"
	"testing"
	"time"

	"weir/core/vfs"
)

var epoch = time.Unix(1_800_000_000, 0)

func minutes(rates ...float64) (samples []Sample) {
	for i, rate := range rates {
		if rate > 0 {
			samples = append(samples, Sample{At: epoch.Add(time.Duration(i) * Interval), Rate: rate})
		}
	}
	return samples
}

func causes(findings []Finding) (all []string) {
	for _, finding := range findings {
		all = append(all, finding.Cause)
	}
	return all
}

func TestCounts(t *testing.T) {
	burst := slices.Concat([]float64{1000}, make([]float64, 30), []float64{1000})
	for name, c := range map[string]struct {
		rates             []float64
		delay             time.Duration
		neverLags, within int
	}{
		"breaking even is not enough":       {[]float64{1000, 1000, 1000}, time.Hour, 11, 11},
		"a burst is worked off while idle":  {burst, 4 * time.Minute, 11, 2}, // 60,000 in, 12,000 out, and 240 s for the rest
		"a shorter delay needs more":        {burst, 239 * time.Second, 11, 3},
		"no delay needs the peak":           {burst, 0, 11, 10},
		"nor is a rate measured a hair low": {[]float64{999.8}, time.Hour, 11, 11},
		"a trickle":                         {[]float64{0.1}, 0, 1, 1},
	} {
		if a := Advise(Evidence{Produced: minutes(c.rates...), ConsumerRate: 100, Delay: c.delay}); a.NeverLags != c.neverLags || a.WithinDelay != c.within {
			t.Errorf("%s: %d and %d partitions, not %d and %d", name, a.NeverLags, a.WithinDelay, c.neverLags, c.within)
		}
	}
}

func TestHistoryKeepsAWeekAndPassesOverDamage(t *testing.T) {
	history, series := History{FS: vfs.NewSim(1)}, Produced([16]byte{1})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	now := epoch
	for day := range 10 {
		now = epoch.AddDate(0, 0, day)
		must(history.Append(now, []Sample{{series, now, float64(day)}, {Produced([16]byte{2}), now, 99}}))
	}
	file, err := history.FS.Open(historyDir + "/" + dayOf(now))
	must(err)
	for _, position := range []int64{21, 2 * sampleBytes} { // a wrong rate, and a torn end
		_, err = file.WriteAt([]byte{0xff}, position)
		must(err)
	}
	must(history.Append(now, []Sample{{series, now, 10}}))
	read, err := history.Read(now, series)
	must(err)
	var rates []float64
	for _, s := range read[series] {
		rates = append(rates, s.Rate)
	}
	if days, _ := history.days(); len(days) != 8 || len(read) != 1 || !slices.Equal(rates, []float64{2, 3, 4, 5, 6, 7, 8, 10}) {
		t.Errorf("the days are %v, and the rates %v", days, rates)
	}
}

// look is two consumers on two partitions, with an old backlog.
func look(ends, commits [2]int64, fetches Fetches) Group {
	r := Reading{Topic: "orders", Consumers: 2, LagSeconds: new(60.0), Fetches: &fetches}
	for i := range ends {
		r.Add(Partition{Partition: int32(i), End: ends[i], Committed: commits[i], Fetched: commits[i]})
	}
	return Group{State: "Stable", Topics: []Reading{r}}
}

func TestExplanations(t *testing.T) {
	type pair = [2]int64
	slow := func(edit func(*Group)) Group {
		g := look(pair{9000, 9000}, pair{2000, 2000}, Fetches{})
		edit(&g)
		return g
	}
	tiny := Fetches{Work: Latencies{Count: 1000}, Records: 2000}
	for _, c := range []struct {
		after Group
		want  []string
	}{
		{slow(func(*Group) {}), []string{"slow-application"}},
		{slow(func(g *Group) { g.Epoch++ }), []string{"rebalances"}},
		{slow(func(g *Group) { g.Topics[0].HeldSince = epoch }), []string{"handoff"}},
		{slow(func(g *Group) { g.Topics[0].Fetches = &tiny }), []string{"small-fetches"}},
		{slow(func(g *Group) { g.Topics[0].Fetches, g.Topics[0].Uncommitted = &tiny, g.Topics[0].Lag }), []string{"slow-application"}},
		{slow(func(g *Group) { g.Topics[0].Fetches.WaitSeconds = 19 }), []string{"long-waits"}},
		{slow(func(g *Group) { g.Topics[0].Fetches.ThrottleSeconds = 15 }), []string{"quota"}},
		{slow(func(g *Group) { g.Topics[0].LagSeconds = new(3.0) }), nil},
		{look(pair{5000, 5000}, pair{5000, 5000}, tiny), []string{"small-fetches"}},
		{look(pair{5000, 5000}, pair{2000, 2000}, Fetches{}), []string{"catching-up"}},
		{look(pair{5000, 5000}, pair{1000, 1000}, Fetches{}), []string{"stalled"}},
		{look(pair{9000, 5000}, pair{2000, 5000}, Fetches{WaitSeconds: 17}), []string{"skew"}},
	} {
		findings := Explain(look(pair{5000, 5000}, pair{1000, 1000}, Fetches{}), c.after, 10*time.Second).Topics[0].Findings
		if !slices.Equal(causes(findings), c.want) {
			t.Errorf("found %+v, where %v was wanted", findings, c.want)
		}
	}
}

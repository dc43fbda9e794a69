package main

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"math"
	"slices"
)

// The chart's layout, in pixels.
const (
	chartWidth          = 820
	namesEnd, ratiosEnd = 190, 256
	plotLeft, plotRight = 276, 796
	legendAt, plotTop   = 48, 84
	rowHeight           = 20
	barHeight           = 12
)

// chartStyle paints its own background, so the chart is legible even on a page whose theme is not the browser's.
const chartStyle = `<style>
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d8dee4; --met: #2f81d8; --missed: #d9730d }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #30363d; --met: #4493f8; --missed: #f0883e } }
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.heading { font-weight: 600 } .tick { fill: var(--faint); font-size: 12px; text-anchor: middle } .end { text-anchor: end }
.paper { fill: var(--paper) } .grid { fill: var(--grid) } .level { fill: var(--faint) }
.met { fill: var(--met) } .missed { fill: var(--missed) } .goal { fill: var(--ink); stroke: var(--paper) }
</style>
`

// canvas is an SVG's elements, over a logarithmic scale of ratios.
type canvas struct {
	bytes.Buffer
	ticks []float64
}

// chart draws a bar from 1x to each row's ratio, and a mark at its goal.
func chart(kafkaVersion string, rows []groupedRow) ([]byte, error) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r groupedRow) bool { return r.Ratio == 0 && r.Failure == "" })
	if len(rows) == 0 {
		return nil, errors.New("no row has a ratio to draw: run both brokers")
	}
	c := &canvas{ticks: ticksFor(rows)}
	y := float64(plotTop)
	for i, r := range rows {
		if i == 0 || r.group != rows[i-1].group {
			c.text("heading", 16, y+rowHeight*0.6, r.group)
			y += rowHeight * 1.2
		}
		c.row(r.row, y+rowHeight/2)
		y += rowHeight
	}
	bars := bytes.Clone(c.Bytes())
	c.Reset()

	title, height := "How many times better Weir is than Apache Kafka "+kafkaVersion, y+32
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]d" height="%.0[2]f" viewBox="0 0 %[1]d %.0[2]f">`+"\n<title>%[3]s</title>\n%[4]s",
		chartWidth, height, html.EscapeString(title), chartStyle)
	c.box("paper", 0, height/2, chartWidth, height)
	c.text("heading", 16, 22, title+" (logarithmic scale)")
	c.legend()
	if slices.ContainsFunc(rows, func(r groupedRow) bool { return r.KafkaStillWarming }) {
		c.text("end", plotRight, legendAt, "† Kafka was still warming up")
	}
	c.grid(y + 4)
	return slices.Concat(c.Bytes(), bars, []byte("</svg>\n")), nil
}

// ticksFor returns the steps of 1, 2 and 5 that span every ratio and goal, and at least 0.5x to 2x.
func ticksFor(rows []groupedRow) (ticks []float64) {
	least, most := 0.5, 2.0
	for _, r := range rows {
		for _, ratio := range []float64{r.Ratio, r.Goal} {
			if ratio > 0 {
				least, most = min(least, ratio), max(most, ratio)
			}
		}
	}
	for power := int(math.Floor(math.Log10(least))); ; power++ {
		for _, step := range []float64{1, 2, 5} {
			tick := step * math.Pow10(power)
			if tick <= least {
				ticks = nil
			}
			if ticks = append(ticks, tick); tick >= most {
				return ticks
			}
		}
	}
}

func (c *canvas) x(ratio float64) float64 {
	least, most := c.ticks[0], c.ticks[len(c.ticks)-1]
	return plotLeft + (plotRight-plotLeft)*math.Log(ratio/least)/math.Log(most/least)
}

func (c *canvas) row(r row, y float64) {
	c.text("end", namesEnd, y, r.Name)
	if r.Failure != "" {
		c.text("end missed", ratiosEnd, y, "failed")
		return
	}
	class := "met"
	if r.Ratio < r.Goal {
		class = "missed"
	}
	c.text("end", ratiosEnd, y, formatRatio(r.Ratio))
	if r.KafkaStillWarming {
		c.text("", ratiosEnd+3, y, "†")
	}
	from, to := c.x(min(1, r.Ratio)), c.x(max(1, r.Ratio))
	c.box(class, from, y, to-from, barHeight)
	if r.Goal > 0 {
		c.goal(c.x(r.Goal), y)
	}
}

func (c *canvas) legend() {
	for i, entry := range []struct{ class, meaning string }{{"met", "goal met"}, {"missed", "goal missed"}} {
		x := 16 + 100*float64(i)
		c.box(entry.class, x, legendAt, barHeight, barHeight)
		c.text("", x+18, legendAt, entry.meaning)
	}
	c.goal(244, legendAt)
	c.text("", 254, legendAt, "the goal. Left of 1x, Kafka wins.")
}

func (c *canvas) grid(bottom float64) {
	for _, tick := range c.ticks {
		class := "grid"
		if tick == 1 {
			class = "level"
		}
		c.box(class, c.x(tick)-0.5, (plotTop+bottom)/2, 1, bottom-plotTop)
		for _, y := range []float64{plotTop - 10, bottom + 12} {
			c.text("tick", c.x(tick), y, fmt.Sprintf("%.4gx", tick))
		}
	}
}

func (c *canvas) goal(x, y float64) { c.box("goal", x-2, y, 4, barHeight+6) }

// box and text are centred on y.
func (c *canvas) box(class string, x, y, width, height float64) {
	fmt.Fprintf(c, `<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>`+"\n", class, x, y-height/2, width, height)
}

func (c *canvas) text(class string, x, y float64, text string) {
	fmt.Fprintf(c, `<text class="%s" x="%.1f" y="%.1f">%s</text>`+"\n", class, x, y+4.5, html.EscapeString(text))
}

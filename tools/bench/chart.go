//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
)

// chart draws each contender's time as a bar, on a scale of powers of ten.
type chart struct {
	bars   []byte
	height int
}

const (
	chartLeft, chartDecade, chartRow = 150, 100, 16
	chartStart, chartDecades         = 0.001, 6 // seconds
)

var chartColours = map[string]string{engine: "#1a7f37", "reference": "#cf222e", "mitogen": "#bf8700", floor: "#8c959f"}

func (c *chart) add(load workload, field []*contender) {
	c.height += chartRow / 2
	c.bars = fmt.Appendf(c.bars, `<text x="8" y="%d" font-weight="bold">%s</text>`+"\n", c.height+12, load.name)
	for _, who := range field {
		seconds := who.figure().Seconds
		width := max(1, int(chartDecade*math.Log10(seconds/chartStart)))
		c.bars = fmt.Appendf(c.bars, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="12" fill="%s"/>`+
			`<text x="%d" y="%[2]d">%.3[9]g s</text>`+"\n",
			chartLeft-6, c.height+12, who.name, chartLeft, c.height+2, width, chartColours[who.name], chartLeft+width+6, seconds)
		c.height += chartRow
	}
}

func (c *chart) save(path string) error {
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", chartLeft+chartDecades*chartDecade+50, c.height+2*chartRow)
	for n := range chartDecades + 1 {
		svg = fmt.Appendf(svg, `<path d="M%d 4V%d" stroke="#d8dee4"/><text x="%[1]d" y="%[3]d" text-anchor="middle">%.4g s</text>`+"\n",
			chartLeft+n*chartDecade, c.height+4, c.height+20, chartStart*math.Pow10(n))
	}
	return os.WriteFile(path, append(append(svg, c.bars...), "</svg>\n"...), 0o644)
}

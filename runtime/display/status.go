package display

import "strings"

// ShowStatus puts a line under the transcript, cut to a terminal so many
// columns wide. The next text that is printed removes it, and so does an empty line.
func (d *Display) ShowStatus(line string, columns int) {
	line = strings.NewReplacer("\n", " ", "\t", " ").Replace(d.Harmless(line))
	cells := 0
	for i, r := range line {
		if cells += textWidth(string(r)); cells >= columns {
			line = line[:i]
			break
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.eraseStatus()
	if d.status = line != "" && d.holds == 0; d.status {
		_, _ = d.stdout.WriteString(d.Paint(line, Debug) + "\r")
	}
	_ = d.stdout.Flush() // the buffer keeps its error for the run's own Flush
}

// HoldStatus keeps the status line off the screen, as a prompt needs, until release is called.
// On a terminal, the lines that are printed meanwhile wait too.
func (d *Display) HoldStatus() (release func()) {
	change := func(by int) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.holds += by; d.holds == 0 {
			for _, line := range d.held {
				d.writeLine(line)
			}
			d.held = nil
			_ = d.stdout.Flush() // the buffer keeps its error for the run's own Flush
		}
	}
	change(1)
	d.ShowStatus("", 0)
	return func() { change(-1) }
}

// eraseStatus clears to the end of the screen, since a terminal that was made narrower may have folded the line.
func (d *Display) eraseStatus() {
	if d.status {
		d.status = false
		_, _ = d.stdout.WriteString("\r\x1b[J")
	}
}

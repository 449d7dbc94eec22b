package output

import (
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/event"
)

// Options choose the formats of a run. The zero Options give the default transcript.
type Options struct {
	Config *config.Config // stdout_callback, callbacks_enabled and each format's options
	Check  bool           // the whole run is in check mode
	AdHoc  bool           // there is no playbook, and so no retry file
	// Stdout, if set, takes the place of stdout_callback.
	Stdout event.Consumer
	// Foreign, if set, is asked for each format that is not built in. It returns nil if it has none of that name.
	Foreign func(name string, stdout bool) (event.Consumer, error)
	// Hidden, if set, reports whether a callback of the user's own takes the place of the built-in format with that name.
	Hidden func(name string) bool
}

// setup is what a format is made from.
type setup struct {
	Options
	display *display.Display
	errs    []error
}

package event

// Fate is how a host's part in a run ended.
type Fate uint8

// The fates, gravest last.
const (
	Finished   Fate = iota
	NotReached      // a play that was meant for it never came to it
	Stopped         // part of the way through a play, by another's failure, a meta action, an error or a signal
	HostFailed
	HostUnreachable
)

// Ending is one host's Fate.
type Ending struct {
	Host string
	Fate Fate
	Play string // where it met that fate, unless it finished
	Task string // likewise, unless it was not reached
}

// Account is how a run ended.
type Account struct {
	Endings   []Ending // of every host that a play was meant for, in the order first seen
	Selected  bool     // a task that the run was asked for has started
	Broken    bool     // an error or a signal ended the run, with no recap
	Unplanned []string // the places of plays that never started, and whose hosts cannot be told
}

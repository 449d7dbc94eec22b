package invoke

import (
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport"
	"playc/vm/play"
)

// Rereading is the Effects of a turn that is taken a second time, for what it reads of the project. It shows and changes nothing.
type Rereading struct{}

func (Rereading) Impure(_ *Turn, changes bool) error {
	if changes {
		return play.ErrUnknown
	}
	return nil
}

func (Rereading) Send(*Call, transport.Target, *module.Request, transport.Streams, bool) (*value.Dict, error) {
	return nil, play.ErrUnknown
}

func (Rereading) Report(t *Turn, _ play.Progress, a *play.Attempt) { t.noteSecrets(a) }
func (Rereading) Change(*Call) error                               { return play.ErrUnknown }
func (Rereading) Start(*Call) error                                { return nil }
func (Rereading) Admit(*Turn, string, *value.Dict) error           { return nil }
func (Rereading) WillRead(string) error                            { return nil }
func (Rereading) Wait(float64) error                               { return nil }
func (Rereading) AsVariable(result *value.Dict) value.Value        { return result }
func (Rereading) End(*Call, error)                                 {}
func (Rereading) UnitStarted(*Call)                                {}
func (Rereading) Warn(*diag.Diagnostic)                            {}

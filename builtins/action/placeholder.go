package action

import (
	"fmt"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// Placeholders stands numbered notes in for what cannot be had, in text that is
// only shown: a task's name, or the variable that debug prints.
type Placeholders struct {
	Controller vm.Controller
	Pos        diag.Pos
	count      int
}

// Note returns the text that stands for err, and warns of it.
func (p *Placeholders) Note(err error) string {
	text := diag.Message(err)
	p.count++
	p.Controller.Warn(diag.Warnf(p.Pos, "Encountered a template error: %s", text))
	return fmt.Sprintf("<< error %d - %s >>", p.count, text)
}

// Fill returns v with a note for each member that is undefined.
func (p *Placeholders) Fill(v value.Value) value.Value {
	if value.IsPlain(v) {
		return v
	}
	switch v := v.(type) {
	case *value.Undefined:
		if !v.Broken {
			return value.String(p.Note(v.Err))
		}
	case *value.List:
		filled := value.NewList()
		for _, item := range v.Items() {
			filled.Append(p.Fill(item))
		}
		return filled
	case value.Mapping:
		filled := value.NewDict(v.Len())
		for _, key := range v.Keys() {
			member, _ := v.Lookup(key)
			filled.Put(key, p.Fill(member))
		}
		return filled
	}
	return v
}

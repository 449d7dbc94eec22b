// Package bytecode turns a whole program into compact bytes and back.
//
// An instruction is its opcode and the operands that its row uses, as
// variable-length integers. Positions, types and effects follow in side tables.
// Each string is spelt once, and what the program shares by pointer is shared
// again when decoded.
//
// The header holds a digest of the opcode table, so bytes from a build whose
// opcodes differ are refused and never misread. Bytecode holds what the author
// wrote, decrypted role variables included: guard it as you would those files.
package bytecode

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"playc/ir"
	"playc/ir/diag"
)

const (
	magic   = "playc\x00"
	version = 1
)

func header() []byte {
	digest := crc32.NewIEEE()
	for _, info := range ir.Ops {
		fmt.Fprintln(digest, info.Name, info.Operands, info.Result)
	}
	return digest.Sum(append([]byte(magic), version))
}

// Encode returns the bytecode of p. It fails if p breaks the IR's rules or holds a value that is not data.
func Encode(p *ir.Program) ([]byte, error) {
	if err := ir.Verify(p); err != nil {
		return nil, fmt.Errorf("encoding bytecode: %w", err)
	}
	s := stream{data: header(), textIDs: map[string]int{}, ids: map[any]int{}}
	if s.program(p); s.err != nil {
		return nil, fmt.Errorf("encoding bytecode: %w", s.err)
	}
	return s.data, nil
}

// Decode returns the program in data, which has passed ir.Verify.
func Decode(data []byte) (*ir.Program, error) {
	body, ok := bytes.CutPrefix(data, header())
	switch {
	case !bytes.HasPrefix(data, []byte(magic)):
		return nil, errors.New("this is not playc bytecode")
	case !ok:
		return nil, errors.New("this bytecode is from another build of playc: compile the playbook again")
	}
	s, p := stream{reading: true, data: body}, new(ir.Program)
	if s.program(p); len(s.data) > 0 {
		s.fail("%d bytes follow the program", len(s.data))
	}
	if s.err == nil {
		s.err = errors.Join(s.checkRoles(), ir.Verify(p))
	}
	if s.err != nil {
		return nil, fmt.Errorf("damaged bytecode: %w", s.err)
	}
	return p, nil
}

func (s *stream) program(p *ir.Program) {
	s.text(&p.Path)
	slice(s, &p.Plays, func(p **ir.Play) { owned(s, p, s.play) })
}

func (s *stream) play(p *ir.Play) {
	s.value(&p.Name)
	s.pos(&p.Pos)
	s.text(&p.Dir)
	s.dict(&p.Keywords)
	s.scope(&p.Scope)
	s.roles(&p.Roles)
	s.function(&p.Body)
	slice(s, &p.Handlers, func(h **ir.Handler) { owned(s, h, s.handler) })
}

func (s *stream) handler(h *ir.Handler) {
	slice(s, &h.Listen, s.value)
	number(s, &h.Group)
	s.function(&h.Body)
}

func (s *stream) roles(roles *[]*ir.Role) {
	slice(s, roles, func(r **ir.Role) { s.role(r); need(s, *r) })
}

func (s *stream) role(p **ir.Role) {
	cyclic(s, p, func(r *ir.Role) {
		s.text(&r.Name, &r.Collection, &r.Path, &r.Key)
		s.pos(&r.Pos)
		s.flags(&r.AllowDuplicates, &r.Public)
		s.dict(&r.Defaults, &r.Vars, &r.Params, &r.EntryVars)
		s.roles(&r.Deps)
		s.role(&r.Parent)
		s.role(&r.Includer)
	})
}

// checkRoles refuses a role that is its own dependency, parent or includer, which would hang a run.
func (s *stream) checkRoles() error {
	for _, next := range [...]func(*ir.Role) []*ir.Role{
		func(r *ir.Role) []*ir.Role { return r.Deps },
		func(r *ir.Role) []*ir.Role { return []*ir.Role{r.Parent, r.Includer} },
	} {
		done := map[*ir.Role]bool{nil: true}
		var circles func(*ir.Role) bool
		circles = func(r *ir.Role) bool {
			if finished, seen := done[r]; seen {
				return !finished
			}
			done[r] = false
			done[r] = !slices.ContainsFunc(next(r), circles)
			return !done[r]
		}
		for _, object := range s.objects {
			if r, ok := object.(*ir.Role); ok && circles(r) {
				return fmt.Errorf("the role %q leads back to itself", r.Name)
			}
		}
	}
	return nil
}

func (s *stream) scope(p **ir.Scope) {
	shared(s, p, func(scope *ir.Scope) {
		s.scope(&scope.Parent)
		s.pos(&scope.Pos)
		s.dict(&scope.Vars, &scope.Params, &scope.Keywords)
		s.role(&scope.Role)
		s.text(&scope.Dir)
		s.flags(&scope.Rescued, &scope.Dynamic)
	})
}

func (s *stream) task(p **ir.Task) {
	shared(s, p, func(t *ir.Task) {
		s.value(&t.Name)
		s.text(&t.Action, &t.Resolved)
		s.pos(&t.Pos)
		s.scope(&t.Scope)
		s.dict(&t.Keywords, &t.Args)
		slice(s, &t.Tags, func(tag *string) { s.text(tag) })
		s.flags(&t.Implicit, &t.Handler, &t.Excluded)
	})
}

func (s *stream) function(p **ir.Func) {
	owned(s, p, func(f *ir.Func) {
		s.text(&f.Name)
		number(s, &f.Regs)
		slice(s, &f.Code, s.instruction)
		slice(s, &f.Consts, s.value)
		slice(s, &f.Lists, func(list *[]ir.Operand) { slice(s, list, func(o *ir.Operand) { number(s, o) }) })
		slice(s, &f.Funcs, s.function)
		slice(s, &f.Tasks, s.task)
		s.positions(&f.Pos)
		slice(s, &f.Types, s.typ)
		slice(s, &f.Effects, func(e *ir.Effects) { number(s, e) })
	})
}

func (s *stream) instruction(in *ir.Instr) {
	if number(s, &in.Op); int(in.Op) >= len(ir.Ops) {
		s.fail("there is no opcode %d", in.Op)
		return
	}
	if in.Op.Info().Result {
		number(s, &in.Dst)
	}
	for n, o := range in.Operands() {
		if in.Op.Info().Operands[n] != ir.Unused {
			number(s, o)
		}
	}
}

// positions spends one byte on an instruction that stands where the one before it does.
func (s *stream) positions(table *[]diag.Pos) {
	var last diag.Pos
	slice(s, table, func(pos *diag.Pos) {
		same := *pos == last
		if s.flags(&same); !same {
			last = *pos
			s.pos(&last)
		}
		if s.reading {
			*pos = last
		}
	})
}

func (s *stream) typ(t *ir.Type) {
	number(s, &t.Kinds)
	shared(s, &t.Elem, s.typ)
	shared(s, &t.Record, func(r *ir.Record) {
		s.text(&r.Name)
		s.flags(&r.Open)
		slice(s, &r.Fields, func(f *ir.Field) {
			s.text(&f.Name, &f.Doc)
			s.typ(&f.Type)
		})
	})
}

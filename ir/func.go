// Package ir is the program that playc runs.
//
// The machine has registers and one flat list of instructions for each Func. A
// play is a Func that every host runs, each with registers of its own; so is a
// dynamically included file, and so is a template. Conditions, loops, retries,
// rescue and Jinja are all jumps and register operations.
//
// Hosts wait for each other at a task instruction. No register is live across
// one, so a waiting host is no more than a position.
package ir

import (
	"playc/ir/diag"
	"playc/ir/value"
)

// Operand is an instruction's argument. The opcode's row says how to read it.
// As a value, it is a register if it is not negative, and otherwise constant ^operand.
type Operand int32

// IsConst reports whether a value operand is a constant.
func (o Operand) IsConst() bool { return o < 0 }

// Instr is one instruction.
type Instr struct {
	Op      Op
	Dst     Operand // a register, if the opcode has a result
	A, B, C Operand
}

// Func is a list of instructions with the tables that they index.
type Func struct {
	Name    string
	Code    []Instr
	Pos     []diag.Pos // one for each instruction
	Types   []Type     // each instruction's result type; nil before the types pass
	Effects []Effects  // what each instruction may observe or do; nil before the types pass
	Regs    int
	Consts  []value.Value
	Lists   [][]Operand
	Funcs   []*Func // macros, blocks and call bodies
	Tasks   []*Task
}

// Const returns the constant that o stands for.
func (f *Func) Const(o Operand) value.Value { return f.Consts[^o] }

// Text returns the string constant that o stands for.
func (f *Func) Text(o Operand) string { return f.Consts[^o].(value.Str).Text }

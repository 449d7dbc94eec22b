// Package play is the machine for the task opcodes, and for every rule by which one host affects another.
//
// A Batch is one play over one serial batch of hosts. Each Host is a position in the play's instructions, and needs
// no registers between tasks. A driver goes round three calls:
//
//	step := batch.Next()                   // the hosts that are furthest behind, and their task
//	outcome := turn.Take(step, host, site) // for each of them, side by side; it changes nothing in the batch
//	batch.Commit(step, outcomes)           // variables, failures that spread, includes and meta actions
//
// The package does no I/O. What lies outside comes through a World, and within a turn through a Site. A run, a scout
// and the static commands differ only in those two.
//
// A world may have values that are Unknown. Its batch is Doubting: no task fails for certain and any may, both ways
// of a choice are walked in the order of the code, and each write says whether it is certain. doubt.go has those rules.
package play

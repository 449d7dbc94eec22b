// Package golden tests playc from outside, as the program that users run.
//
// Each file under cases/ is a scenario with the output that the reference gave
// for it. The other tests need no root: they run whole playbooks over the local
// connection and over an SSH server in the test's own process.
package golden

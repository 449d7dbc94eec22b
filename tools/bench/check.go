//go:build linux

package main

import "strings"

const checkWorkload = "check"

// checkers returns playc check and the reference's --syntax-check. Findings go into a baseline, so that only a check that breaks down fails.
func checkers(opts options) []*contender {
	env := []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8", "PLAYC_PYTHON=" + opts.reference + "/python"}
	words := strings.Fields(opts.arguments)
	field := []*contender{
		{name: engine, dir: opts.project, env: env, argv: append([]string{opts.engine, "check", "--baseline", workDir + "/baseline.json", "--write-baseline"}, words...)},
		{name: reference, dir: opts.project, env: env, argv: append([]string{opts.reference + "/ansible-playbook", "--syntax-check"}, words...)},
	}
	if opts.alone {
		return field[:1]
	}
	return field
}

// Package sshconf works out what OpenSSH's client would do for a host, from its arguments and ssh_config.
//
// It does so in process, because `ssh -G` costs as much as the login itself. What
// it does not understand it reports as Unsupported, and the caller runs ssh.
package sshconf

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"playc/ir/value/pypath"
)

// Unsupported names something that only the ssh program can honour.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Config is the options in force for one host. Their names are in lower case.
type Config struct {
	Alias string // the host as it was named
	File  string // the argument of -F
	// Unsupported is the first reason why the built-in client will not do, or "".
	Unsupported Unsupported

	local  *Local
	values map[string][]string
}

// These lists have a space at each end, so that a name is found whole.
const (
	// honoured options are those that the built-in client reads.
	honoured = " addressfamily batchmode bindaddress casignaturealgorithms certificatefile ciphers connectionattempts" +
		" connecttimeout controlpath forwardagent globalknownhostsfile gssapiauthentication hashknownhosts hostkeyalgorithms" +
		" hostkeyalias hostname identitiesonly identityagent identityfile kbdinteractiveauthentication kexalgorithms macs" +
		" nohostauthenticationforlocalhost passwordauthentication port preferredauthentications proxycommand proxyjump" +
		" pubkeyacceptedalgorithms pubkeyauthentication requiredrsasize sendenv serveralivecountmax serveraliveinterval setenv" +
		" stricthostkeychecking user userknownhostsfile "
	// harmless options bear on neither trust nor routing.
	harmless = " addkeystoagent canonicaldomains canonicalizefallbacklocal canonicalizemaxdots clearallforwardings compression" +
		" controlmaster controlpersist enableescapecommandline escapechar exitonforwardfailure fingerprinthash forwardx11timeout" +
		" forwardx11trusted gssapidelegatecredentials gssapikexalgorithms gssapitrustdns hostbasedacceptedalgorithms hostbasedkeytypes" +
		" ignoreunknown ipqos loglevel" +
		" numberofpasswordprompts obscurekeystroketiming protocol requesttty securitykeyprovider streamlocalbindmask" +
		" streamlocalbindunlink syslogfacility tcpkeepalive updatehostkeys usekeychain useroaming visualhostkey warnweakcrypto xauthlocation "
	// harmlessWhenOff options need OpenSSH unless they are no.
	harmlessWhenOff = " canonicalizehostname checkhostip enablesshkeysign forwardx11 gatewayports gssapikeyexchange" +
		" hostbasedauthentication permitlocalcommand proxyusefdpass tunnel verifyhostkeydns "
	// harmlessWhenNone options name a file or a command, and need OpenSSH unless that is none.
	harmlessWhenNone = " knownhostscommand pkcs11provider remotecommand revokedhostkeys "
	// cumulative options gather their values. Of any other the first counts.
	cumulative = " certificatefile identityfile sendenv "
)

func among(list, name string) bool { return strings.Contains(list, " "+name+" ") }

func (c *Config) refuse(format string, args ...any) {
	c.Unsupported = cmp.Or(c.Unsupported, Unsupported(fmt.Sprintf(format, args...)))
}

func (c *Config) set(l line) {
	name := l.name
	switch name {
	case "challengeresponseauthentication":
		name = "kbdinteractiveauthentication"
	case "pubkeyacceptedkeytypes":
		name = "pubkeyacceptedalgorithms"
	case "proxycommand", "proxyjump": // whichever comes first rules out the other
		if c.values["proxycommand"] != nil || c.values["proxyjump"] != nil {
			return
		}
	}
	switch {
	case len(l.args) == 0:
		c.refuse("the option %s has no value, or unbalanced quotes", l.name)
	case among(cumulative, name):
		for _, arg := range l.args {
			if !slices.Contains(c.values[name], arg) {
				c.values[name] = append(c.values[name], arg)
			}
		}
	case c.values[name] == nil:
		c.values[name] = l.args
		idle := among(harmlessWhenOff, name) && c.Off(name) || among(harmlessWhenNone, name) && c.Named(name) == ""
		if !idle && !among(honoured, name) && !among(harmless, name) {
			c.refuse("the option %s is set", l.name)
		}
	}
}

// Get returns an option's first word, or "".
func (c *Config) Get(name string) string {
	if words := c.values[name]; len(words) > 0 {
		return words[0]
	}
	return ""
}

// Named is Get for an option that names a host, a file or a command, where none stands for "". `false` is a command.
func (c *Config) Named(name string) string {
	if strings.EqualFold(c.Get(name), "none") {
		return ""
	}
	return c.Get(name)
}

// All returns all of an option's words.
func (c *Config) All(name string) []string { return c.values[name] }

// On reports whether an option is set to yes.
func (c *Config) On(name string) bool { return among(" yes true ", strings.ToLower(c.Get(name))) }

// Off reports whether an option is set to no.
func (c *Config) Off(name string) bool {
	return among(" no false off ", strings.ToLower(c.Get(name)))
}

// Int returns an option as a number.
func (c *Config) Int(name string, fallback int) int {
	if n, err := strconv.Atoi(c.Get(name)); err == nil {
		return n
	}
	return fallback
}

// Duration returns an option such as 30 or 1m30s, or 0.
func (c *Config) Duration(name string) time.Duration {
	text := strings.ToLower(c.Get(name))
	d, err := time.ParseDuration(text)
	if err != nil {
		d, _ = time.ParseDuration(text + "s")
	}
	return d
}

// Host is the name or address to connect to.
func (c *Config) Host() string {
	host := strings.NewReplacer("%h", c.Alias, "%%", "%").Replace(cmp.Or(c.Get("hostname"), "%h"))
	if strings.Contains(host, ":") {
		return host // the zone of an IPv6 address has a case
	}
	return strings.ToLower(host)
}

// User is the user to log in as.
func (c *Config) User() string { return cmp.Or(c.Get("user"), c.local.User) }

// Port is the port to connect to.
func (c *Config) Port() string { return cmp.Or(c.Get("port"), "22") }

// Tokens replaces %h and the like.
func (c *Config) Tokens(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	local, _ := os.Hostname()
	short, _, _ := strings.Cut(local, ".")
	jump := c.Named("proxyjump")
	hash := sha1.Sum([]byte(local + c.Host() + c.Port() + c.User() + jump))
	return strings.NewReplacer("%%", "%", "%h", c.Host(), "%n", c.Alias, "%p", c.Port(), "%r", c.User(), "%j", jump,
		"%d", c.local.Home, "%u", c.local.User, "%i", strconv.Itoa(os.Getuid()), "%l", local, "%L", short,
		"%k", cmp.Or(c.Get("hostkeyalias"), c.Alias), "%C", hex.EncodeToString(hash[:])).Replace(text)
}

// Path expands ~, tokens and ${NAME} in a file's name.
func (c *Config) Path(text string) string {
	text = c.Tokens(text)
	if strings.Contains(text, "${") {
		text = os.Expand(text, c.local.Getenv)
	}
	return c.local.path(text, c.local.Dir)
}

// Paths is Path for each word of an option, or of the fallback if it is not set.
func (c *Config) Paths(name string, fallback ...string) []string {
	words := c.values[name]
	if words == nil {
		words = fallback
	}
	var paths []string
	for _, word := range words {
		if word != "none" {
			paths = append(paths, c.Path(word))
		}
	}
	return paths
}

// Algorithms applies an option such as Ciphers, with its +, - or ^, to a default list. It keeps only what is known.
func (c *Config) Algorithms(name string, standard, known []string) []string {
	list := c.Get(name)
	if list == "" {
		return standard
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, algorithm := range known {
			if pypath.MatchSSH(pattern, algorithm) && !slices.Contains(named, algorithm) {
				named = append(named, algorithm)
			}
		}
	}
	rest := slices.DeleteFunc(slices.Clone(standard), func(algorithm string) bool { return slices.Contains(named, algorithm) })
	switch list[0] {
	case '+':
		return slices.Concat(standard, slices.DeleteFunc(named, func(algorithm string) bool { return slices.Contains(standard, algorithm) }))
	case '-':
		return rest
	case '^':
		return append(named, rest...)
	}
	return named
}

// MatchAny reports whether text fits one of the patterns, and none of those that start with an exclamation mark.
func MatchAny(patterns []string, text string) bool {
	found := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pypath.MatchSSH(pattern, text) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

// Package dpkg reads dpkg's database and compares its versions, with no process started.
package dpkg

import (
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"playc/modules/internal/platform"
)

// StatusFile is dpkg's record of every package that it knows.
const StatusFile = "/var/lib/dpkg/status"

// Package is one entry of the status file.
type Package struct {
	Name, Architecture, Version, Section             string
	Selection                                        string // install, hold, deinstall or purge
	State                                            string // installed, config-files, unpacked and so on
	Provides, Depends, PreDepends, Conflicts, Breaks string
}

// Installed reports whether the package is unpacked and configured.
func (p *Package) Installed() bool { return p != nil && p.State == "installed" }

// HasFiles reports whether anything of the package is left, if only its configuration.
func (p *Package) HasFiles() bool { return p != nil && p.State != "not-installed" }

// Status is the database. It is shared between requests, and never changed.
type Status struct {
	Packages []Package
	Native   string // the machine's architecture
	byName   map[string]*Package
}

var statuses platform.Memo[*Status]

// ReadStatus returns the database, which it parses again only after a change.
func ReadStatus() (*Status, error) {
	return statuses.Get(StatusFile, func() (*Status, error) {
		file, err := os.Open(StatusFile)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return parseStatus(file, info.Size())
	})
}

// ParseStatus reads the text of a status file.
func ParseStatus(text string) *Status {
	s, _ := parseStatus(strings.NewReader(text), int64(len(text))) // text cannot fail to be read
	return s
}

// field returns where a package keeps a field, or nil.
func (p *Package) field(name string) *string {
	switch name {
	case "Package":
		return &p.Name
	case "Architecture":
		return &p.Architecture
	case "Version":
		return &p.Version
	case "Section":
		return &p.Section
	case "Provides":
		return &p.Provides
	case "Depends":
		return &p.Depends
	case "Pre-Depends":
		return &p.PreDepends
	case "Conflicts":
		return &p.Conflicts
	case "Breaks":
		return &p.Breaks
	case "Status":
		return &p.State
	}
	return nil
}

func parseStatus(source io.Reader, size int64) (*Status, error) {
	const smallEntry = 700 // bytes
	s := &Status{Packages: make([]Package, 0, size/smallEntry)}
	var texts arena
	err := Paragraphs(source, func(paragraph string) {
		var p Package
		for name, content := range Fields(paragraph) {
			if field := p.field(name); field != nil {
				*field = texts.keep(content)
			}
		}
		p.Selection, _, _ = strings.Cut(p.State, " ")
		if p.State = p.State[strings.LastIndexByte(p.State, ' ')+1:]; p.Name == "dpkg" {
			s.Native = p.Architecture
		}
		if p.Name != "" {
			s.Packages = append(s.Packages, p)
		}
	})
	s.byName = make(map[string]*Package, len(s.Packages))
	for i := range s.Packages {
		s.byName[s.NameOf(&s.Packages[i])] = &s.Packages[i]
	}
	return s, err
}

// Fields yields the first line of each field of a control paragraph.
func Fields(paragraph string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.SplitSeq(paragraph, "\n") {
			if line == "" || line[0] == ' ' {
				continue
			}
			if name, content, ok := strings.Cut(line, ":"); ok && !yield(name, strings.TrimSpace(content)) {
				return
			}
		}
	}
}

// Short spells a name as apt does: with its architecture only if that is a foreign one.
func (s *Status) Short(name string) string {
	if base, architecture, ok := strings.Cut(name, ":"); ok && s.isNative(architecture) {
		return base
	}
	return name
}

func (s *Status) isNative(architecture string) bool {
	return architecture == s.Native || architecture == "all" || architecture == "any" || architecture == "native" || architecture == ""
}

// NameOf is a package's Short name.
func (s *Status) NameOf(p *Package) string {
	if s.isNative(p.Architecture) {
		return p.Name
	}
	return p.Name + ":" + p.Architecture
}

// Find returns the entry for NAME or NAME:ARCH, or nil.
func (s *Status) Find(name string) *Package { return s.byName[s.Short(name)] }

// Satisfies reports whether an installed package is, or provides, what a relation asks for.
func (s *Status) Satisfies(r Relation) bool { return len(s.Meeting(r)) > 0 }

// Meeting lists the installed packages that are, or provide, what a relation asks for.
func (s *Status) Meeting(r Relation) (found []*Package) {
	for i := range s.Packages {
		if p := &s.Packages[i]; p.Installed() && s.Meets(p, r) {
			found = append(found, p)
		}
	}
	return found
}

// Meets reports whether a package is, or provides, what a relation asks for.
func (s *Status) Meets(p *Package, r Relation) bool {
	name := s.Short(r.Name)
	if s.NameOf(p) == name && r.Admits(p.Version) {
		return true
	}
	return strings.Contains(p.Provides, name) && slices.ContainsFunc(ParseRelations(p.Provides), func(provided []Relation) bool {
		return provided[0].Name == name && (r.Operator == "" || provided[0].Version != "" && r.Admits(provided[0].Version))
	})
}

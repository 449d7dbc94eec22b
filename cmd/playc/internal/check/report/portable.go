package report

import (
	"path/filepath"
	"regexp"
	"strings"
)

// Folder is one whose path differs between machines, with the word that stands for it in a baseline.
type Folder struct{ Path, Word string }

// portable replaces the paths of r.Folders in a text.
func (r *Report) portable(text string) string {
	for _, folder := range r.Folders {
		if path := filepath.Clean(folder.Path); filepath.IsAbs(path) && path != filepath.Dir(path) && strings.Contains(text, path) {
			whole := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(path) + `($|[^\w.-]|\.$|\. )`)
			for range 2 { // neighbours in a list share the separator
				text = whole.ReplaceAllString(text, "${1}"+strings.ReplaceAll(folder.Word, "$", "$$")+"${2}")
			}
		}
	}
	return text
}

// spells reports whether old is a portable text as it reads on some machine.
func (r *Report) spells(portable, old string) bool {
	pattern := regexp.QuoteMeta(portable)
	for _, folder := range r.Folders {
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(folder.Word), `/.*`)
	}
	matches, _ := regexp.MatchString(`(?s)^`+pattern+`$`, old) // quoted text always compiles
	return matches || portable == old
}

// migrate renames the entries that hold the absolute paths of some checkout, as the first baselines do, after the findings that they mean.
func (r *Report) migrate(b *baseline) {
	present := map[identity]bool{}
	var varying []identity
	for _, f := range r.Findings {
		for _, id := range [...]identity{r.identify(f, f.Subject), r.identify(f, f.Plain)} {
			if !present[id] && r.varies(id.File+id.Subject) {
				varying = append(varying, id)
			}
			present[id] = true
		}
	}
	for i := range b.Findings {
		old := b.Findings[i].identity
		for _, id := range varying {
			// Of two that fit, the longer says more of the path.
			now := b.Findings[i].identity
			if !present[old] && id.Name == old.Name && (now == old || len(id.File+id.Subject) > len(now.File+now.Subject)) &&
				r.spells(id.File, old.File) && r.spells(id.Subject, old.Subject) {
				b.Findings[i].identity = id
			}
		}
	}
}

func (r *Report) varies(portable string) bool {
	for _, folder := range r.Folders {
		if strings.Contains(portable, folder.Word) {
			return true
		}
	}
	return false
}

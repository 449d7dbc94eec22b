package paths

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// List returns the names in a folder in the file system's order, as Python does. It returns
// none for a folder that cannot be read.
func List(folder string) []string {
	file, err := os.Open(cmp.Or(folder, "."))
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

// Files returns the regular files that glob.glob finds.
func Files(pattern string) []string {
	return slices.DeleteFunc(glob(pattern), func(p string) bool { return !IsFile(p) })
}

// glob may also return paths that do not exist.
func glob(pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}
	}
	var found []string
	last := Base(pattern)
	for _, folder := range glob(Dir(pattern)) {
		if !strings.ContainsAny(last, "*?[") {
			found = append(found, Join(folder, last))
		} else if IsDir(cmp.Or(folder, ".")) {
			for _, name := range List(folder) {
				if (name[0] != '.' || last[0] == '.') && matches([]rune(last), []rune(name)) {
					found = append(found, Join(folder, name))
				}
			}
		}
	}
	return found
}

// matches is fnmatch. On a mismatch only the latest star takes another character, so it is never exponential.
func matches(pattern, name []rune) bool {
	star, resume := -1, 0
	for p, n := 0, 0; p < len(pattern) || n < len(name); {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, resume = p, n
			continue
		}
		if p < len(pattern) && n < len(name) {
			if size, ok := matchesOne(pattern[p:], name[n]); ok {
				p, n = p+size, n+1
				continue
			}
		}
		if resume++; star < 0 || resume > len(name) {
			return false
		}
		p, n = star, resume
	}
	return true
}

// matchesOne tests r against the start of pattern, and says how long that start is.
func matchesOne(pattern []rune, r rune) (size int, ok bool) {
	first := 1
	if len(pattern) > 1 && pattern[1] == '!' {
		first++
	}
	length := slices.Index(pattern[min(first+1, len(pattern)):], ']') + 1
	if pattern[0] != '[' || length == 0 {
		return 1, pattern[0] == '?' || pattern[0] == r
	}
	for set := pattern[first : first+length]; len(set) > 0; set = set[1:] {
		low := set[0]
		if len(set) > 2 && set[1] == '-' {
			set = set[2:]
		}
		ok = ok || low <= r && r <= set[0]
	}
	return first + length + 1, ok == (first == 1)
}

// Package fragments joins a folder's files as assemble does, which happens on the host or on the controller.
package fragments

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"playc/ir/value/pyre"
)

// Args are assemble's.
type Args struct {
	Src          string `type:"path" is:"required" doc:"The folder of fragments."`
	Dest         string `type:"path" is:"required" doc:"The file to write."`
	RemoteSrc    bool   `default:"true" doc:"'src' is on the host."`
	Delimiter    string `doc:"A line to put between fragments."`
	Regexp       string `doc:"Take only the files whose names match."`
	IgnoreHidden bool   `default:"false" doc:"Leave out names that start with a dot."`
	Backup       bool   `default:"false" doc:"Keep the old file under a dated name."`
	Validate     string `doc:"A command that must accept the new file, with '%s' for its path."`
	Decrypt      bool   `default:"true" doc:"Decrypt fragments on the controller that are vaults."`
}

// Join returns the fragments of a folder that assemble's arguments select, each as read returns it.
func Join(dir string, args *Args, read func(path string) ([]byte, error)) ([]byte, error) {
	selector, err := pyre.Compile(args.Regexp, 0)
	if err != nil {
		return nil, fmt.Errorf("Invalid Regexp (%w) in \"%s\"", err, args.Regexp)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// The reference's controller adds a newline even to a delimiter that has one.
	delimiter := unescape(args.Delimiter)
	if delimiter != "" && (!args.RemoteSrc || !strings.HasSuffix(delimiter, "\n")) {
		delimiter += "\n"
	}
	var joined []byte
	between := ""
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		match, err := selector.Search(entry.Name())
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || match == nil || args.IgnoreHidden && entry.Name()[0] == '.' {
			continue
		}
		fragment, err := read(path)
		if err != nil {
			return nil, err
		}
		joined = append(append(joined, between...), fragment...)
		if between = delimiter; len(fragment) == 0 || fragment[len(fragment)-1] != '\n' {
			between = "\n" + delimiter
		}
	}
	return joined, nil
}

// unescape reads backslash escapes such as \n and \x2d. Any other backslash stays.
func unescape(text string) string {
	var out []byte
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if text[0] != '\\' || err != nil || r > 0xff {
			r, rest = rune(text[0]), text[1:]
		}
		out, text = append(out, byte(r)), rest
	}
	return string(out)
}

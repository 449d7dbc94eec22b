package action

import (
	"errors"
	"fmt"
	"strings"
)

// NotFound is the error for a file that Controller.FindFile did not find.
func NotFound(name string, tried []string) error {
	searched := ""
	if len(tried) > 0 {
		searched = "\nSearched in:\n\t" + strings.Join(tried, "\n\t")
	}
	return fmt.Errorf("Could not find or access '%s'%s on the Ansible Controller.\n"+
		"If you are using a module and expect the file to exist on the remote, see the remote_src option", name, searched)
}

// IsUnreachable reports whether an error of Task.Module or Task.Shell says that the connection failed or was lost.
func IsUnreachable(err error) bool {
	var lost interface{ Unreachable() }
	return errors.As(err, &lost)
}

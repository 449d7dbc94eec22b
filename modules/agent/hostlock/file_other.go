//go:build !unix

package hostlock

import (
	"errors"
	"os"
)

func open(string) (*os.File, error)         { return nil, errors.ErrUnsupported }
func openExisting(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func tryLock(*os.File, bool) (bool, error)  { return false, errors.ErrUnsupported }

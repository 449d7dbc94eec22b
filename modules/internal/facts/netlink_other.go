//go:build !linux

package facts

import "errors"

func readRouting() (routing, error) { return routing{}, errors.ErrUnsupported }

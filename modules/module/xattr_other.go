//go:build !linux

package module

import "errors"

// Extended attributes, SELinux labels and file flags are handled on Linux only.

func getXattr(_, _ string) ([]byte, error)     { return nil, errors.ErrUnsupported }
func setXattr(_, _ string, _ []byte) error     { return errors.ErrUnsupported }
func copyXattrs(_, _ string) error             { return nil }
func fileFlags(string) (flags, version string) { return "", "" }

func xattrs(string) (map[string]string, error)  { return nil, nil }
func setXattrs(string, map[string]string) error { return nil }

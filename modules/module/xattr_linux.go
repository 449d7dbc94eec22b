package module

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// sized calls a function of the kind that first tells how much room it needs.
func sized(read func([]byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	size, err = read(data)
	return data[:max(size, 0)], err
}

func getXattr(name, key string) ([]byte, error) {
	return sized(func(into []byte) (int, error) { return unix.Lgetxattr(name, key, into) })
}

func setXattr(name, key string, data []byte) error { return unix.Lsetxattr(name, key, data, 0) }

// copyXattrs copies what the user may set. Signatures of the old content stay behind.
func copyXattrs(name, from string) error {
	const acl = "system.posix_acl_access"
	_ = unix.Removexattr(name, acl) // one that the folder handed down; mostly there is none
	keys, _ := sized(func(into []byte) (int, error) { return unix.Listxattr(from, into) })
	for key := range strings.SplitSeq(string(keys), "\x00") {
		if key == "" || key == "security.ima" || key == "security.evm" {
			continue
		}
		data, err := sized(func(into []byte) (int, error) { return unix.Getxattr(from, key, into) })
		if err == nil {
			err = setXattr(name, key, data)
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.ENOTSUP) && !errors.Is(err, unix.ENODATA) {
			return &fs.PathError{Op: "copy " + key, Path: from, Err: err}
		}
	}
	return nil
}

func xattrs(name string) (map[string]string, error) {
	keys, err := sized(func(into []byte) (int, error) { return unix.Llistxattr(name, into) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	all := map[string]string{}
	for key := range strings.SplitSeq(string(keys), "\x00") {
		if key == "" || key == "security.ima" || key == "security.evm" {
			continue
		}
		if data, err := getXattr(name, key); err == nil { // one that this user may not read is not this user's to restore
			all[key] = string(data)
		}
	}
	return all, err
}

func setXattrs(name string, wanted map[string]string) error {
	have, err := xattrs(name)
	for key := range have {
		if _, stays := wanted[key]; !stays && key != labelXattr {
			err = errors.Join(err, unix.Lremovexattr(name, key))
		}
	}
	for key, data := range wanted {
		if old, has := have[key]; !has || old != data {
			err = errors.Join(err, setXattr(name, key, []byte(data)))
		}
	}
	return err
}

// fileFlags does what lsattr -vd does, without a process.
func fileFlags(name string) (flags, version string) {
	if info, _ := stat(name, false); !info.IsRegular() && !info.IsDir() {
		return "", ""
	}
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", ""
	}
	defer unix.Close(fd)
	bits, err := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
	if err != nil {
		return "", ""
	}
	const letters = "suSDiadAcEjItTeCxFNPVm"
	for i, place := range [len(letters)]uint8{0, 1, 3, 16, 4, 5, 6, 7, 2, 11, 14, 12, 15, 17, 19, 23, 25, 30, 28, 29, 20, 10} {
		if bits&(1<<place) != 0 {
			flags += letters[i : i+1]
		}
	}
	const getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8
	if generation, err := unix.IoctlGetUint32(fd, getVersion); err == nil {
		version = strconv.FormatUint(uint64(generation), 10)
	}
	return flags, version
}

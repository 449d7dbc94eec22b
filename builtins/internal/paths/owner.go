package paths

import (
	"playc/ir/nss"
	"playc/ir/value"
)

// Owner holds the numbers of a file's user, group and device. They are 0 where the platform has none.
type Owner struct {
	UID, GID int
	device   uint64
}

// UserName returns a user's name, or the number itself if it has none.
func UserName(uid int) value.Value {
	if found := nss.UserWithID(uid); found != nil {
		return value.String(found.Username)
	}
	return value.Int(uid)
}

// GroupName returns a group's name, or the number itself if it has none.
func GroupName(gid int) value.Value {
	if name := nss.GroupName(gid); name != "" {
		return value.String(name)
	}
	return value.Int(gid)
}

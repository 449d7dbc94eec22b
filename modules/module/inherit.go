package module

// Inherit gives a file the owner, mode, ACL and extended attributes of another, as far as the user may.
func Inherit(name, from string) error {
	info, err := stat(from, true)
	if err != nil {
		return err
	}
	return inherit(name, from, info)
}

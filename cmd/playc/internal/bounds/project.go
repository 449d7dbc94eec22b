package bounds

// Project returns the folder of the last playbook's project, or "" if it has none.
func (b *Bounds) Project() string {
	if len(b.projects) == 0 {
		return ""
	}
	return b.projects[len(b.projects)-1]
}

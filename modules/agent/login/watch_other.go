//go:build !linux

package login

// watcher never works on this platform, so folders are walked each time.
type watcher struct{}

func newWatcher() *watcher       { return nil }
func (*watcher) working() bool   { return false }
func (*watcher) close()          {}
func (*watcher) add(string)      {}
func (*watcher) sawChange() bool { return true }

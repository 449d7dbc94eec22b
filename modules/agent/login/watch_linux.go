package login

import "golang.org/x/sys/unix"

// watcher hears of changes in folders, so that they need not be walked again.
type watcher struct{ fd int } // -1 once it may miss one

func newWatcher() *watcher {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &watcher{fd}
}

func (w *watcher) working() bool { return w != nil && w.fd >= 0 }

func (w *watcher) add(folder string) {
	const changes = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	if !w.working() {
		return
	}
	if _, err := unix.InotifyAddWatch(w.fd, folder, changes); err != nil && err != unix.EACCES {
		w.close()
	}
}

// close does not wait for the kernel, which takes some milliseconds.
func (w *watcher) close() {
	if w.working() {
		go unix.Close(w.fd)
		w.fd = -1
	}
}

func (w *watcher) sawChange() bool {
	var events [unix.SizeofInotifyEvent + unix.NAME_MAX + 1]byte
	_, err := unix.Read(w.fd, events[:])
	return err != unix.EAGAIN
}

package module

import "sync"

// Together calls work for 0 to count-1, all at once. Work may only look at the host. If one ends the module, or panics,
// that happens in the caller once all have returned.
func Together(count int, work func(i int)) {
	if count == 1 {
		work(0)
		return
	}
	panics := make([]any, count)
	var running sync.WaitGroup
	slots := make(chan struct{}, 48) // more than facts have collectors, and far fewer than a SAN has disks
	for i := range count {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { panics[i] = recover(); <-slots }()
			work(i)
		})
	}
	running.Wait()
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
}

// QueryAll runs commands that only read, side by side.
func (h *Handle) QueryAll(commands ...[]string) []Output {
	outputs := make([]Output, len(commands))
	Together(len(commands), func(i int) { outputs[i] = h.Query(commands[i]...) })
	return outputs
}

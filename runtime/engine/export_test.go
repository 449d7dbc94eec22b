package engine

// IgnoreChangeCount makes run-ahead trust stale answers, until restore is called.
func IgnoreChangeCount() (restore func()) {
	changeStep = 0
	return func() { changeStep = 1 }
}

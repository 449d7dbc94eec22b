// Package changes tells whether anything may have changed, on any host or on the controller, since a moment.
package changes

import (
	"sync/atomic"
	"time"
)

// Count is global because a playbook cannot show that hosts are independent: they meet through services and files.
// A wait counts as a change, since a playbook waits for something to change.
type Count struct {
	count   atomic.Uint64 // rises when a change starts, and again when it ends
	running atomic.Int64
	jobsEnd atomic.Int64 // when the last job that nobody waits for must have ended, in Unix nanoseconds
}

// Begin notes that something may change until end is called.
func (c *Count) Begin() (end func()) {
	c.running.Add(1)
	c.count.Add(1)
	return func() {
		c.count.Add(1)
		c.running.Add(-1)
	}
}

// LeaveRunning notes an async job that may go on changing things for as long as limit.
func (c *Count) LeaveRunning(limit time.Duration) {
	const grace = 10 * time.Second // the job's start and its killing take time too
	end := time.Now().Add(limit + grace).UnixNano()
	for old := c.jobsEnd.Load(); old < end && !c.jobsEnd.CompareAndSwap(old, end); {
		old = c.jobsEnd.Load()
	}
}

// Mark returns the count, and whether nothing is changing now. What is seen
// after a quiet mark still holds for as long as the count is the same.
func (c *Count) Mark() (count uint64, quiet bool) {
	count = c.count.Load()
	return count, c.running.Load() == 0 && time.Now().UnixNano() > c.jobsEnd.Load()
}

// MarkAfterOwn is Mark for a caller within a change: the count that its end will leave, if nothing else changes meanwhile.
func (c *Count) MarkAfterOwn() (count uint64, alone bool) {
	count = c.count.Load()
	return count + 1, c.running.Load() == 1 && time.Now().UnixNano() > c.jobsEnd.Load()
}

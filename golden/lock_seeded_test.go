//go:build slow

package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var lockSeeds = flag.Uint64("lock-seeds", 20, "how many seeded pairs of runs compete for their hosts")

func TestLockedRunsNeverInterleave(t *testing.T) {
	c, tally := newContest(t), map[string]int{}
	for seed := range *lockSeeds {
		dice := rand.New(rand.NewPCG(seed, 0))
		fault, after, victim := []string{"none", "kill", "cut", "kill and cut"}[seed%4], 1+dice.IntN(8), dice.IntN(2)
		var runs [2]*rival
		for i, name := range [...]string{"A", "B"} {
			hosts, wait := []string{"h0,h1", "h0,h1", "h1,h0", "alias,h1", "h0,alias,h1"}[dice.IntN(5)], []string{"60", "60", "60", "0"}[dice.IntN(4)]
			runs[i] = c.start(name, hosts, "--lock-wait", wait, "-e", fmt.Sprintf("batch=%d work='sleep 0.0%d'", dice.IntN(4)/3, dice.IntN(3)))
			time.Sleep(time.Duration(dice.IntN(40)) * time.Millisecond)
		}
		var ending sync.WaitGroup
		ended := make(chan struct{}, len(runs))
		for _, r := range runs {
			ending.Go(func() { _ = r.cmd.Wait(); ended <- struct{}{} })
		}
		eventually(t, "the runs get on", func() bool { return len(c.log(0))+len(c.log(1)) >= after || len(ended) == len(runs) })
		if strings.Contains(fault, "kill") {
			_ = runs[victim].cmd.Process.Kill() // it may have ended
		}
		if strings.Contains(fault, "cut") {
			c.servers[dice.IntN(2)].Drop()
		}
		ending.Wait()
		for host, server := range c.servers {
			eventually(t, "the lock goes", func() bool { return c.free(host) })
			turns := c.turns(host)
			if tally["hosts that both changed"] += len(turns) / len("A B"); len(turns) > len("A B") {
				t.Fatalf("seed %d (%s): h%d was changed by %s\n%s\n%s", seed, fault, host, turns, runs[0].said(), runs[1].said())
			}
			must(t, os.RemoveAll(filepath.Join(server.Home, "log")))
		}
		for _, r := range runs {
			for _, text := range [...]string{"gives way", "lock was lost", "--lock-wait SECONDS", "logging in again"} {
				tally[text] += min(1, strings.Count(r.said(), text))
			}
			tally[fmt.Sprint("exit ", r.cmd.ProcessState.ExitCode())]++
			if code := r.cmd.ProcessState.ExitCode(); code > 0 && (code != 4 || fault == "none" && !strings.Contains(r.said(), "locked by")) || strings.Contains(r.said(), "still locked") {
				t.Fatalf("seed %d (%s):\n%s", seed, fault, r.said())
			}
		}
	}
	t.Log(tally)
}

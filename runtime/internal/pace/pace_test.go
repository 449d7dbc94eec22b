package pace

import (
	"testing"
	"testing/synctest"
	"time"
)

const second = Lag(time.Second)

type call struct {
	kind    Kind
	lag     Lag
	changed bool
}

func TestWaitAfterABatch(t *testing.T) {
	restart := call{Controls, 4 * second, true}
	for name, c := range map[string]struct {
		pause  time.Duration
		batch  []call
		passed time.Duration
		next   Lag
		want   time.Duration
	}{
		"a restart":                       {Auto, []call{restart}, 0, 7 * second, 3 * time.Second},
		"work in between comes on top":    {Auto, []call{restart}, 2 * time.Second, 7 * second, 3 * time.Second},
		"the cap":                         {Auto, []call{restart}, 10 * time.Second, 900 * second, 20 * time.Second},
		"past the cap":                    {Auto, []call{restart}, time.Minute, 7 * second, 0},
		"checks around the restart":       {Auto, []call{{Opaque, second, false}, restart, {Opaque, 6 * second, false}}, 0, 7 * second, 3 * time.Second},
		"a command that hides its change": {Auto, []call{{Harmless, second, true}, {Opaque, 5 * second, false}}, 0, 7 * second, 2 * time.Second},
		"only files":                      {Auto, []call{{Harmless, second, true}, {Controls, 2 * second, false}}, 0, 7 * second, 0},
		"nothing changed":                 {Auto, []call{{Opaque, second, false}}, 0, 7 * second, 0},
		"a fixed pause":                   {time.Minute, []call{restart}, 10 * time.Second, 7 * second, 50 * time.Second},
		"no pause":                        {0, []call{restart}, 0, 7 * second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := New(c.pause)
			for _, ended := range c.batch {
				p.Ended(ended.kind, ended.lag, ended.changed)
			}
			p.NextBatch()
			time.Sleep(c.passed)
			got, first := p.BatchWait(c.next)
			if other, again := p.BatchWait(c.next); got != c.want || other != c.want || first != (c.want > 0) || again {
				t.Errorf("%s: two hosts wait %v and %v, want %v; announced %t and %t", name, got, other, c.want, first, again)
			}
		})
	}
}

func TestAnEarlyCommandOrAQuietBatchDoesNotUseTheWaitUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Auto)
		p.Ended(Controls, 4*second, true)
		p.NextBatch()
		p.NextBatch()
		early, _ := p.BatchWait(5 * second)
		time.Sleep(early)
		if late, _ := p.BatchWait(9 * second); early != time.Second || late != 4*time.Second {
			t.Errorf("waits of %v and %v", early, late)
		}
		p.NextPlay()
		if wait, _ := p.BatchWait(20 * second); wait != 0 {
			t.Errorf("the next play waits %v", wait)
		}
	})
}

func TestWaitForAUnit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Auto)
		p.Started(Start{Task: "start", Host: "a", Lag: second})
		time.Sleep(time.Second)
		for _, c := range []struct {
			task, host string
			lag        Lag
			want       time.Duration
		}{
			{"ask", "a", 4 * second, 2 * time.Second}, {"ask", "b", 4 * second, 2 * time.Second}, {"ask", "a", 60 * second, 4 * time.Second},
			{"ask", "a", 2 * second, 0}, {"start", "b", 4 * second, 0}, {"start", "a", 4 * second, 2 * time.Second},
		} {
			if got := p.UnitWait(c.task, c.host, c.lag); got != c.want {
				t.Errorf("%+v: waits %v", c, got)
			}
		}
		young := p.Settling()
		if time.Sleep(UnitCap); !young || p.Settling() {
			t.Error("a unit settles at its cap, and not before")
		}
	})
}

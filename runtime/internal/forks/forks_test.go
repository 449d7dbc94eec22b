package forks

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
)

func TestOnlyTheOldestTurnsHoldForks(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			forks := 1 + random.IntN(5)
			line, places := NewLine[int](forks), map[int]*Place[int]{}
			var open []int
			for turn := range 60 {
				if len(open) > 0 && random.IntN(5) < 2 {
					at := random.IntN(len(open))
					places[open[at]].Leave()
					open = slices.Delete(open, at, at+1)
				} else {
					place := line.Join()
					places[turn], open = place, append(open, turn)
					go func() { _ = place.Hold(ctx, turn) }()
				}
				synctest.Wait()
				if got, want := line.Holders(), open[:min(forks, len(open))]; !slices.Equal(got, want) {
					t.Fatalf("seed %d: %v hold the forks, want %v", seed, got, want)
				}
			}
		})
	}
}

func TestNobodyGetsAForkAfterTheEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if line := NewLine[int](5); line.Join().Hold(ctx, 1) == nil || len(line.Holders()) > 0 {
		t.Error("a fork was handed out")
	}
}

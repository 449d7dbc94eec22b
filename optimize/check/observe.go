package check

import (
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
	"playc/vm/play"
)

// Observe hands each event of the walk to what judges it.
func (c *checker) Observe(w *abstract.Walker, event abstract.Event) {
	if c.loops.open != nil {
		c.observeLoop(w, event)
	}
	c.observeCourse(w, event)
	c.observeVariables(w, event)
	c.observeTemplates(w, event)
	c.observeFiles(w, event)
}

func (c *checker) observeCourse(w *abstract.Walker, event abstract.Event) {
	switch e := event.(type) {
	case abstract.PlayStarts:
		c.learnPlay(w.Play)
		c.notices, c.takenOut = newNotices(), nil
		c.notices.open = optimize.LacksRole(w.Play)
		c.notices.add(w.Play.Handlers)
	case abstract.PlayEnds:
		c.judgeNotices(c.notices)
	case abstract.HostStarts:
		c.stoppedAt = nil
		c.result.Walked[w.Play] = c.result.Walked[w.Play] || w.IsWatched()
	case abstract.HostEnds:
		c.noteHandlerNames(w)
	case abstract.TaskStarts:
		c.learnScope(w.Task.Scope)
		c.dryRun.read = nil
		if c.arguments[w.Task.Args] = true; e.First {
			c.list(w)
			c.noteUnloaded(w)
		}
	case abstract.TaskEnds:
		c.dryRun.ends(w)
		if !w.Task.Implicit {
			if c.checkScopes(w, e.First); e.First {
				c.checkWritten(w)
			}
		}
	case abstract.Calls:
		c.checkCall(w, e.Action, e.Args)
	case abstract.Loops:
		c.items[loopVariable(w.Task)] = true
		c.loops.unknown = guess.IsUnknown(e.Items)
		c.startLoop(w, e)
	case abstract.Steers:
		c.noteEnd(w)
	case abstract.ItemEnds:
		// A label is chosen to leave the secrets out, and of an unknown item nothing tells which field has them.
		if !c.loops.unknown || !e.Chosen {
			c.printed(w, e.Label, "as the loop's item")
		}
	case abstract.Notifies:
		c.notify(w, e.Names, e.Pos)
	case abstract.Includes:
		c.included(w, e)
	}
}

func (c *checker) observeVariables(w *abstract.Walker, event abstract.Event) {
	switch e := event.(type) {
	case abstract.Loads:
		c.learn(e.Vars)
	case abstract.Defines:
		c.learnName(e.Name, e.Pos)
	case abstract.Sets:
		c.noteSetter(w, e.Name, e.Reach)
	case abstract.Finds:
		c.noteWinner(w, e.Name, e.Written)
	case abstract.Reads:
		c.noteRead(w, e)
		c.dryRun.reads(w, e.Name)
	case abstract.Tests:
		c.tested[e.Name] = true
	case abstract.Lacks:
		c.sees(w, e.Gap)
	case abstract.Needs:
		c.fails(w, e)
	case abstract.Retracts:
		c.retract(e.Name)
	case abstract.Opens:
		if w.Task != nil && w.Now() == play.Certain && !w.Tolerated() {
			c.opened[e.Vault] = true
		}
	}
}

func (c *checker) observeTemplates(w *abstract.Walker, event abstract.Event) {
	switch e := event.(type) {
	case abstract.Compiles:
		c.checkSource(e.Source)
	case abstract.Fails:
		_ = c.mistake(w, finding.FailingExpression, true, e.Pos, "", "%s", e.Text)
	case abstract.Mismatch:
		_ = c.reportInTask(w, finding.WrongType, false, e.Pos, "", "%s", e.Text)
	case abstract.NewTemplate:
		c.refusals(optimize.PreflightFunc(e.Fn, c.Preflight))
	case abstract.Explores:
		c.checkBuiltins(w, e)
	case abstract.Rendered:
		c.needsBridge(w, c.plugins[e.Fn]...)
	case abstract.Raises:
		c.raised(w, e)
	case abstract.NoBoolean:
		c.noBoolean(w, e)
	}
}

func (c *checker) observeFiles(w *abstract.Walker, event abstract.Event) {
	switch e := event.(type) {
	case abstract.NotFound:
		c.notFound(w, e)
	case abstract.Unfollowed:
		c.unfollowed(e)
	case abstract.LoadFails:
		c.failedToLoad(e.Err, e.Pos)
	case abstract.IncludeFails:
		c.failedToInclude(w, e)
	}
}

package abstract

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// member gives a.b or a[b].
func (w *Walker) member(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	owner, key := w.operand(f, in.A), w.operand(f, in.B)
	if owner == w.walk.anyVariables && !guess.IsMissing(key) {
		w.mention(key)
		if def := definition(f.fn, pc, in.A); def >= 0 && f.fn.Code[def].Op == ir.OpLoad && f.fn.Text(f.fn.Code[def].A) == "hostvars" {
			return owner
		} else if def >= 0 && w.walk.OpensVaults && (f.fn.Code[def].Op == ir.OpItem || f.fn.Code[def].Op == ir.OpAttr) && strings.HasPrefix(path(f.fn, pc, in.A), "hostvars") {
			w.borrow(w.operand(f, f.fn.Code[def].B), key)
		}
	}
	gap := func(kind guess.GapKind, lacking string, others []string) *guess.Gap {
		return w.sees(&guess.Gap{Kind: kind, Name: path(f.fn, pc, in.A) + "." + value.Text(key), Pos: f.fn.Pos[pc], Owner: lacking, Others: others})
	}
	if u, ok := owner.(*guess.Unknown); ok {
		return field(u, key, gap)
	}
	if !guess.IsKnown(key) {
		return guess.Derive(ir.Any, key, &guess.Unknown{Secret: guess.IsSecret(owner)})
	}
	v := value.GetItem(owner, key)
	if in.Op == ir.OpAttr {
		v = value.Attr(owner, value.Text(key))
	}
	switch v.(type) {
	case *value.Method:
		return guess.Of(ir.Type{Kinds: ir.KindOther})
	case *value.Undefined:
	default:
		if w.walk.HidePasswords && secret.Name(value.Text(key)) {
			return guess.Hidden(w.Resolve(v))
		}
		return w.Resolve(v)
	}
	d, isDict := owner.(*value.Dict)
	switch {
	case !isDict && isPlainScalar(guess.TypeOf(owner), key):
		return guess.Missing(gap(guess.Key, "'"+path(f.fn, pc, in.A)+"', which is "+Noun(guess.TypeOf(owner))+",", nil))
	case !isDict:
		return guess.Of(ir.Type{Kinds: ir.KindUndefined})
	case w.walk.CachedFacts && path(f.fn, pc, in.A) == "ansible_facts":
		return guess.Of(ir.Any) // a task may add it
	case d == w.walk.skippedResult:
		return guess.Missing(gap(guess.Skipped, "", nil))
	}
	var keys []string
	for name := range d.All() {
		keys = append(keys, name)
	}
	return guess.Missing(gap(guess.Key, "'"+path(f.fn, pc, in.A)+"'", keys))
}

// borrow tells of an inline vault in the inventory's variables of a known host.
func (w *Walker) borrow(host, key value.Value) {
	name, known := guess.Text(host)
	if hosts, _ := w.walk.World.Match(name); !known || !slices.Equal(hosts, []string{name}) || !guess.IsKnown(key) {
		return
	}
	if place, err := w.walk.World.Enter(w.Play, w.batch.members, name).At(w.Play.Scope, nil); err == nil {
		v, _ := place.Lookup(value.Text(key))
		if vault, ok := v.(*value.Vaulted); ok {
			w.tell(Opens{vault})
		}
	}
}

// field looks into a value of which at most the type is known.
func field(owner *guess.Unknown, key value.Value, gap func(guess.GapKind, string, []string) *guess.Gap) value.Value {
	result, record := guess.Derive(ir.Any, owner, key), owner.Type.Record
	name, named := guess.Text(key)
	switch {
	case guess.IsMissing(result):
		return result
	case isPlainScalar(owner.Type, key) && !slices.ContainsFunc(samples(owner), func(v value.Value) bool { return value.HasMethod(v, name) }):
		kind := guess.Key
		if owner.Type.Is(ir.KindList) { // as the item of with_nested is, whatever the variables are
			kind = guess.Field
		}
		result.Gaps = guess.AddGaps(result.Gaps, []*guess.Gap{gap(kind, Noun(owner.Type), nil)})
		return result
	case !named || record == nil:
		if _, isIndex := key.(value.Int); isIndex {
			result.Type = guess.Element(owner).Type.With(ir.KindUndefined)
		}
		return result
	case value.HasMethod(&value.Dict{}, name):
		return result
	}
	found := record.Field(name)
	if found == nil {
		names := make([]string, len(record.Fields))
		for i := range record.Fields {
			names[i] = record.Fields[i].Name
		}
		// Modules return more than they declare, so a field counts as missing only if it is
		// a slip for another, or is one that people expect of every result.
		certain := record.Name == loopResult || record == entryRecord || !record.Open && strings.Contains(failedResult+" stat results content ", " "+name+" ")
		if strings.HasPrefix(record.Name, factPrefix) { // within ansible_facts, facts have no prefix
			certain = !record.Open || strings.HasPrefix(name, "ansible_") && record.Field(strings.TrimPrefix(name, "ansible_")) != nil
		}
		if !certain && diag.Misspelt(name, names) == "" && !slices.Contains(names, name+"s") && !exhaustive(record) {
			return result
		}
		return guess.Missing(gap(guess.Field, recordNoun(record), names))
	}
	result.Type = found.Type.With(ir.KindUndefined)
	if owner.Skippable != nil && !slices.Contains(skippedFields, name) {
		result.Gaps = guess.AddGaps(result.Gaps, []*guess.Gap{gap(guess.MaybeSkipped, "", nil)})
	}
	return result
}

// isPlainScalar is true of text, a number, a list or null that is asked for a field by name.
func isPlainScalar(owner ir.Type, key value.Value) bool {
	name, named := guess.Text(key)
	return named && owner.Without(ir.KindUndefined).Is(ir.KindNone|ir.KindBool|ir.KindInt|ir.KindStr|ir.KindList) &&
		!slices.Contains([]string{"real", "imag", "numerator", "denominator"}, name) && !strings.HasPrefix(name, "_")
}

func recordNoun(record *ir.Record) string {
	if strings.HasPrefix(record.Name, factPrefix) || record == entryRecord {
		return record.Name
	}
	return "the result of " + record.Name
}

const loopResult = "a loop"

// exhaustive knows the records whose fields never vary.
func exhaustive(record *ir.Record) bool {
	return !record.Open && slices.Contains([]string{"command", "shell", "stat", "slurp", "find"}, record.Name)
}

// path spells the chain of names that gave a register, such as result.stat.
func path(fn *ir.Func, pc int, reg ir.Operand) string {
	if def := definition(fn, pc, reg); def >= 0 {
		switch in := &fn.Code[def]; {
		case in.Op == ir.OpLoad, in.Op == ir.OpLocal:
			return fn.Text(in.A)
		case in.Op == ir.OpAttr, in.Op == ir.OpItem && in.B.IsConst():
			return path(fn, def, in.A) + "." + value.Text(fn.Const(in.B))
		case in.Op == ir.OpItem:
			return path(fn, def, in.A) + "[...]"
		}
	}
	return "(...)"
}

var skippedFields = []string{"changed", "skipped", "skip_reason", "false_condition", "failed"}

func skippedResult() *value.Dict {
	return value.NewDict(4).Set("changed", value.False).Set("skipped", value.True).
		Set("skip_reason", value.String("Conditional result was False")).Set("false_condition", guess.Of(ir.Any))
}

// The fields that any result may have, and those that a failure or a retry adds.
const (
	anyResult    = "changed failed msg skipped skip_reason skipped_reason false_condition warnings deprecations exception unreachable ansible_facts"
	moduleResult = anyResult + " invocation diff attempts retries failed_when_result changed_when_result failed_when_suppressed_exception" +
		" module_stdout module_stderr censored timedout"
	failedResult = " rc cmd stdout stderr stdout_lines stderr_lines"
)

// resultRecord is what the action declares, with what every result may have.
func (w *Walker) resultRecord() *ir.Record {
	spec := w.walk.World.Action(w.Task).Spec
	async, _ := w.Task.Written("async")
	if spec == nil || spec.Result == nil || async != nil {
		return w.walk.openResult(w.Task.Action)
	}
	record := w.walk.records[recordKey{base: spec.Result}]
	if record == nil {
		record = extended(spec.Result, moduleResult)
		// What the scheduler and the module's frame add to any result that has these.
		if record.Field("stdout") != nil {
			record = extended(record, "stdout_lines stderr stderr_lines")
		}
		if record.Field("path") != nil || record.Field("dest") != nil {
			record = extended(record, "state mode owner group uid gid size secontext")
		}
		record.Name, w.walk.records[recordKey{base: spec.Result}] = spec.ShortName(), record
	}
	if _, judged := w.Task.Written("failed_when"); judged || w.Tolerated() || w.Task.Keywords.Has("retries") {
		record = w.walk.extended(record, failedResult)
	}
	return record
}

// recordKey is a record with further fields, or the result of an action that declares none.
type recordKey struct {
	base  *ir.Record
	names string
}

func (k *Walk) openResult(action string) *ir.Record {
	key := recordKey{nil, action}
	if k.records[key] == nil {
		k.records[key] = extended(&ir.Record{Name: action, Open: true}, moduleResult)
	}
	return k.records[key]
}

// extended is made once, so the caller must not change it.
func (k *Walk) extended(record *ir.Record, names string) *ir.Record {
	key := recordKey{record, names}
	if k.records[key] == nil {
		k.records[key] = extended(record, names)
	}
	return k.records[key]
}

func extended(record *ir.Record, names string) *ir.Record {
	fields := make([]ir.Field, 0, len(record.Fields)+strings.Count(names, " ")+1)
	wider := &ir.Record{Name: record.Name, Open: record.Open, Fields: append(fields, record.Fields...)}
	for name := range strings.FieldsSeq(names) {
		if record.Field(name) == nil {
			added := ir.Field{Name: name}
			if strings.HasSuffix(name, "_lines") {
				added.Type = ir.Strs
			}
			wider.Fields = append(wider.Fields, added)
		}
	}
	return wider
}

// unfinishedResult is what changed_when, failed_when and until see.
func (w *Walker) unfinishedResult() value.Value {
	record := w.resultRecord()
	if record.Field("rc") == nil {
		record = w.walk.extended(record, failedResult)
	}
	return guess.Of(ir.Type{Kinds: ir.KindDict, Record: record})
}

// register returns what the task's variable holds after it, or nil if that is as before.
func (w *Walker) register(name string) value.Value {
	result := guess.Of(ir.Type{Kinds: ir.KindDict, Record: w.resultRecord()})
	if w.loop != nil {
		item := extended(result.Type.Record, "item ansible_loop_var")
		item.Open = true // to the loop's variables
		results := ir.Type{Kinds: ir.KindList, Elem: &ir.Type{Kinds: ir.KindDict, Record: item}}
		result.Type.Record = extended(&ir.Record{Name: loopResult, Fields: []ir.Field{{Name: "results", Type: results}}}, anyResult)
	}
	key, r := value.Authored(name, w.Task.Pos), w.Now()
	delete(w.locals, name)
	if r == dead || w.called || w.loop != nil {
		if w.skipped && w.loop == nil {
			result.Skippable = w.Task
		}
		return w.assigned(play.SetFact, key, result, r)
	}
	skipped := w.assigned(play.SetFact, key, w.walk.skippedResult, r)
	w.Host.ghosts[name] = result
	return skipped
}

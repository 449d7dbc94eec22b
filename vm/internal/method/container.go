package method

import (
	"slices"

	"playc/ir/value"
)

func (c *call) onList(l *value.List) value.Value {
	items := l.Items()
	isWanted := func(item value.Value) bool { return value.Equal(item, c.arg(0)) }
	switch c.name {
	case "count":
		c.signature("value")
		return value.Int(len(items) - len(slices.DeleteFunc(slices.Clone(items), isWanted)))
	case "index":
		c.signature("value start? stop?")
		start, end := c.bounds(1, len(items))
		if i := slices.IndexFunc(items[min(start, end):end], isWanted); i >= 0 {
			return value.Int(start + i)
		}
		return c.fail("%s.index(x): x not in %[1]s", l.TypeName())
	case "copy":
		c.signature("")
		return value.NewList(slices.Clone(items)...)
	case "pop":
		return c.pop(l)
	case "remove":
		if i := slices.IndexFunc(items, isWanted); c.signature("value") && i >= 0 {
			l.SetItems(slices.Concat(items[:i], items[i+1:]))
			return value.None
		}
		return c.fail("list.remove(x): x not in list")
	}
	if c.changeList(l); l.Len() > value.MaxItems {
		c.check(value.ErrTooLarge)
		l.SetItems(items)
	}
	return value.None
}

func (c *call) changeList(l *value.List) {
	switch {
	case c.name == "append" && c.signature("item"):
		l.Append(c.arg(0))
	case c.name == "extend" && c.signature("items"):
		more, err := value.Items(c.arg(0))
		c.check(err)
		l.Append(more...)
	case c.name == "insert" && c.signature("index item"):
		if i := c.int(0, 0); c.err == nil {
			if i < 0 {
				i = max(i+l.Len(), 0)
			}
			l.SetItems(slices.Insert(slices.Clip(l.Items()), min(i, l.Len()), c.arg(1)))
		}
	case c.name == "clear" && c.signature(""):
		l.SetItems(nil)
	case c.name == "reverse" && c.signature(""):
		items := slices.Clone(l.Items())
		slices.Reverse(items)
		l.SetItems(items)
	case c.name == "sort":
		c.sort(l)
	}
}

func (c *call) pop(l *value.List) value.Value {
	c.signature("index?")
	items, i := l.Items(), c.int(0, -1)
	if i < 0 {
		i += len(items)
	}
	if len(items) == 0 {
		return c.fail("pop from empty list")
	} else if i < 0 || i >= len(items) || c.err != nil {
		return c.fail("pop index out of range")
	}
	l.SetItems(slices.Concat(items[:i], items[i+1:]))
	return items[i]
}

func (c *call) sort(l *value.List) {
	if len(c.args) > 0 {
		c.fail("sort() takes no positional arguments")
	}
	if !c.signature("key= reverse=") || c.arg(0) != value.None {
		c.fail("sort() cannot take a key function: use the sort filter")
		return
	}
	items, sign := slices.Clone(l.Items()), 1
	if value.Truth(c.arg(1)) {
		sign = -1
	}
	slices.SortStableFunc(items, func(a, b value.Value) int {
		order, err := value.Compare(a, b)
		c.check(err)
		return sign * order
	})
	if c.err == nil {
		l.SetItems(items)
	}
}

func (c *call) onMapping(m value.Mapping) value.Value {
	switch c.name {
	case "get":
		if c.signature("key default=") && c.check(value.Hashable(c.arg(0))) {
			if member, ok := m.Lookup(c.arg(0)); ok {
				return member
			}
		}
		return c.arg(1)
	case "keys":
		c.signature("")
		keys, _ := value.Items(m)
		return value.NewList(slices.Clone(keys)...)
	case "values", "items":
		c.signature("")
		keys, _ := value.Items(m)
		items := make([]value.Value, len(keys))
		for i, e := range value.AsDict(m).Entries() {
			if items[i] = e.Value; c.name == "items" {
				items[i] = value.NewTuple(keys[i], e.Value)
			}
		}
		return value.NewList(items...)
	}
	return c.onDict(m.(*value.Dict))
}

func (c *call) onDict(d *value.Dict) value.Value {
	switch {
	case c.name == "copy" && c.signature(""):
		return d.Copy()
	case c.name == "fromkeys" && c.signature("keys value?"):
		keys, err := value.Items(c.arg(0))
		c.check(err)
		fresh := value.NewDict(len(keys))
		for _, key := range keys {
			c.put(fresh, key, c.arg(1))
		}
		return fresh
	case c.name == "update":
		c.update(d)
	case c.name == "setdefault" && c.signature("key default?"):
		if member, ok := d.Lookup(c.arg(0)); ok {
			return member
		}
		c.put(d, c.arg(0), c.arg(1))
		return c.arg(1)
	case c.name == "pop" && c.signature("key default?") && c.check(value.Hashable(c.arg(0))):
		if member, ok := d.Remove(c.arg(0)); ok {
			return member
		} else if !c.has(1) {
			return c.fail("pop(): the dict has no key %s", value.Repr(c.arg(0)))
		}
		return c.arg(1)
	case c.name == "popitem" && c.signature(""):
		if d.Len() == 0 {
			return c.fail("popitem(): dictionary is empty")
		}
		last := d.Entries()[d.Len()-1]
		d.Remove(last.Key)
		return value.NewTuple(last.Key, last.Value)
	case c.name == "clear" && c.signature(""):
		d.Clear()
	}
	return value.None
}

func (c *call) put(d *value.Dict, key, member value.Value) {
	if c.check(value.Hashable(key)) {
		d.Put(key, member)
	}
}

func (c *call) update(d *value.Dict) {
	if len(c.args) > 1 {
		c.fail("a dict is built from at most 1 positional argument, not %d", len(c.args))
	} else if m, ok := c.arg(0).(value.Mapping); ok {
		d.Update(value.AsDict(m))
	} else if c.has(0) {
		pairs, err := value.Items(c.arg(0))
		c.check(err)
		for i, pair := range pairs {
			if items, err := value.Items(pair); c.check(err) && len(items) == 2 {
				c.put(d, items[0], items[1])
			} else {
				c.fail("dictionary update sequence element #%d has length %d; 2 is required", i, len(items))
			}
		}
	}
	if c.err == nil {
		d.Update(c.named)
	}
}

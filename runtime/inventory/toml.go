package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"playc/ir/diag"
	"playc/ir/value"
)

func (g *graph) parseTOML(src *input) error {
	text, err := src.text()
	if err != nil {
		return err
	}
	var decoded map[string]any
	if err := toml.Unmarshal(text.content, &decoded); err != nil {
		pos := diag.Pos{File: src.name}
		if cause, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := cause.Position()
			pos.Line, pos.Col = int32(line), int32(column)
		}
		if text.secret {
			return diag.Errorf(pos, "the vault's content is not valid TOML")
		}
		return diag.Errorf(pos, "%w", err)
	}
	doc := tomlDocument{pos: diag.Pos{File: src.name}, secret: text.secret, rank: map[string]int{}}
	doc.rankKeys(text.content)
	groups := doc.convert("", decoded).(*value.Dict)
	// TOML lists children by name, where YAML nests them.
	for _, body := range groups.All() {
		sections, _ := body.(*value.Dict)
		if listed, ok := sections.At("children").(*value.List); ok {
			children := value.NewDict(listed.Len())
			for _, name := range listed.Items() {
				children.Put(name, value.None)
			}
			sections.Set("children", children)
		}
	}
	return g.addTree(groups)
}

// tomlDocument restores the order of keys, which decoding into maps loses.
type tomlDocument struct {
	pos    diag.Pos
	secret bool
	rank   map[string]int // by the path of keys
}

func (d *tomlDocument) rankKeys(content []byte) {
	var parser unstable.Parser
	parser.Reset(content)
	table := ""
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table, unstable.ArrayTable:
			table = d.rankPath("", node)
		default:
			d.rankValue(table, node)
		}
	}
}

func (d *tomlDocument) rankPath(path string, node *unstable.Node) string {
	for keys := node.Key(); keys.Next(); {
		path += "\x00" + string(keys.Node().Data)
		if _, seen := d.rank[path]; !seen {
			d.rank[path] = len(d.rank)
		}
	}
	return path
}

func (d *tomlDocument) rankValue(path string, node *unstable.Node) {
	if node.Kind == unstable.KeyValue {
		d.rankValue(d.rankPath(path, node), node.Value())
		return
	}
	for children := node.Children(); children.Next(); {
		d.rankValue(path, children.Node())
	}
}

func (d *tomlDocument) convert(path string, decoded any) value.Value {
	switch v := decoded.(type) {
	case map[string]any:
		table := value.NewDict(len(v))
		byRank := func(a, b string) int { return cmp.Compare(d.rank[path+"\x00"+a], d.rank[path+"\x00"+b]) }
		for _, key := range slices.SortedFunc(maps.Keys(v), byRank) {
			table.Set(key, d.convert(path+"\x00"+key, v[key]))
		}
		return table
	case []any:
		list := value.NewList()
		for _, item := range v {
			list.Append(d.convert(path, item))
		}
		return list
	case bool:
		return value.Bool(v)
	case int64:
		return value.Int(v)
	case float64:
		return value.Float(v)
	case time.Time:
		return value.DateTime{Time: v, Aware: true}
	case toml.LocalDateTime:
		return value.DateTime{Time: v.AsTime(time.UTC)}
	case toml.LocalDate:
		return value.Date{Time: v.AsTime(time.UTC)}
	}
	s := value.Authored(fmt.Sprint(decoded), d.pos)
	s.Origin.Secret = d.secret
	return s
}

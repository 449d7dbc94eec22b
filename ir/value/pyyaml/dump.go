// Package pyyaml writes YAML as Ansible does: PyYAML's safe dumper on top of libyaml.
//
// The layout matters byte for byte, since a file that differs is a file that
// changed. A value first becomes a tree of nodes, which fixes tags, order and
// anchors; a writer that tracks its column then lays the tree out.
package pyyaml

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
)

const maxDepth = 1000

// Flow says which collections are written in brackets.
type Flow uint8

// The values of default_flow_style.
const (
	Block      Flow = iota // False
	FlowLeaves             // None: those that hold only scalars
	FlowAll                // True
)

// Options are the arguments of yaml.dump. The zero value gives block style with
// sorted keys, an indent of 2, a width of 80 and Unicode text.
type Options struct {
	Indent        int
	Width         int // negative for no limit
	Flow          Flow
	Style         byte // default_style: a quote, '|' or '>'
	Unsorted      bool
	ExplicitStart bool
	ExplicitEnd   bool
	LineBreak     string
	// Literal writes a string of several lines as a | block if it can be one, as task results are.
	Literal bool
	// KeepVaults writes what came of an inline vault as that vault.
	KeepVaults bool
	// Aliases reports whether a list or a dict becomes an alias when it turns up again. If it is nil, none does.
	Aliases func(value.Value) bool
}

// Dump is yaml.dump. A *value.Vaulted is written as a !vault block.
func Dump(v value.Value, options Options) (string, error) {
	r := representer{Options: options}
	root, err := r.represent(v, 0)
	if err != nil {
		return "", err
	}
	return write(root, options), nil
}

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	sequenceNode
	mappingNode
	aliasNode
)

type node struct {
	kind     nodeKind
	text     string
	tag      string // always written
	style    byte   // asked for; 0 for plain
	isString bool
	flow     bool
	members  []*node // a mapping's keys and values alternate
	anchor   string
	target   *node // of an alias
}

type representer struct {
	Options
	seen    map[value.Value]*node
	anchors int
}

func (r *representer) represent(v value.Value, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errors.New("the value holds itself, or is nested too deeply for YAML")
	}
	if inline := value.VaultOf(v); inline != nil && r.KeepVaults {
		v = inline
	}
	switch v := v.(type) {
	case *value.List:
		return r.collection(v, sequenceNode, v.Items(), depth)
	case value.Mapping:
		keys := v.Keys()
		if !r.Unsorted {
			keys = sortedIfComparable(keys)
		}
		members := make([]value.Value, 0, 2*len(keys))
		for _, key := range keys {
			member, _ := v.Lookup(key)
			members = append(members, key, member)
		}
		return r.collection(v, mappingNode, members, depth)
	case *value.Undefined:
		return nil, v.Err
	}
	return r.scalar(v)
}

func (r *representer) collection(v value.Value, kind nodeKind, members []value.Value, depth int) (*node, error) {
	n := &node{kind: kind, flow: r.Flow != Block, members: make([]*node, len(members))}
	if r.Aliases != nil && r.Aliases(v) {
		if earlier := r.seen[v]; earlier != nil {
			if earlier.anchor == "" {
				r.anchors++
				earlier.anchor = fmt.Sprintf("id%03d", r.anchors)
			}
			return &node{kind: aliasNode, target: earlier}, nil
		}
		if r.seen == nil {
			r.seen = map[value.Value]*node{}
		}
		r.seen[v] = n
	}
	for i, member := range members {
		child, err := r.represent(member, depth+1)
		if err != nil {
			return nil, err
		}
		if n.members[i] = child; r.Flow == FlowLeaves && (child.kind != scalarNode || child.style != 0) {
			n.flow = false
		}
	}
	return n, nil
}

func sortedIfComparable(keys []value.Value) []value.Value {
	sorted, ordered := slices.Clone(keys), true
	slices.SortStableFunc(sorted, func(a, b value.Value) int {
		order, err := value.Compare(a, b)
		ordered = ordered && err == nil
		return order
	})
	if !ordered {
		return keys
	}
	return sorted
}

func (r *representer) scalar(v value.Value) (*node, error) {
	n := &node{style: r.Style}
	switch v := v.(type) {
	case value.Str:
		if n.text, n.isString = v.Text, true; r.Literal && strings.ContainsAny(v.Text, "\n\u0085\u2028\u2029") {
			n.style = '|'
		}
	case value.NoneType:
		n.text = "null"
	case value.Bool:
		n.text = strconv.FormatBool(bool(v))
	case value.Int, value.BigInt, value.Date, value.DateTime:
		n.text = value.Text(v)
	case value.Float:
		n.text = floatText(float64(v))
	case value.Bytes:
		n.tag, n.style = "!!binary", '|'
		for line := range slices.Chunk([]byte(v), 57) {
			n.text += base64.StdEncoding.EncodeToString(line) + "\n"
		}
	case *value.Vaulted:
		n.text, n.tag, n.style = v.Ciphertext, "!vault", '|'
	default:
		return nil, fmt.Errorf("cannot represent an object of type %s in YAML", v.TypeName())
	}
	return n, nil
}

func floatText(f float64) string {
	text := value.FormatFloat(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 1):
		return "." + text
	case math.IsInf(f, -1):
		return "-.inf"
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

// Package yaml reads Ansible's data files into values.
//
// Text is tried as JSON first and as YAML second, whatever its file is called, because the
// two disagree: 1e3 is a number in JSON and a string in YAML 1.1. The YAML library only
// composes nodes. Scalar types, merge keys, tags and trust are decided here, as ansible-core
// 2.20 decides them.
package yaml

import (
	"bytes"
	"errors"
	"io"

	goyaml "go.yaml.in/yaml/v4"

	"playc/ir/diag"
	"playc/ir/value"
)

// Duplicates says what a key that occurs twice in one mapping leads to. The last value wins.
type Duplicates uint8

// The values of the duplicate_dict_key setting.
const (
	WarnDuplicates Duplicates = iota
	RefuseDuplicates
	IgnoreDuplicates
)

// Options say who wrote the text. The zero value reads data.
type Options struct {
	// Trusted marks the author's text: each string outside !unsafe, mapping keys included, gets an Origin.
	Trusted bool
	// Secret marks text out of a vault: Origins say so, and no diagnostic quotes it.
	Secret bool
	// StandardTags refuses the tags that Ansible adds to YAML.
	StandardTags bool
	Duplicates   Duplicates
	Warn         diag.Sink // may be nil
	// OnVault, if not nil, is told of each !vault value.
	OnVault func(ciphertext string)
}

// Load reads one JSON or YAML document. Empty text gives None. An error is a *diag.Diagnostic.
func Load(name string, data []byte, opts Options) (value.Value, error) {
	if v, err := LoadJSON(name, data, opts); err == nil {
		return v, nil
	}
	return LoadYAML(name, data, opts)
}

// LoadYAML reads one YAML document, without trying JSON first.
func LoadYAML(name string, data []byte, opts Options) (value.Value, error) {
	nodes, err := compose(name, data, opts, 2)
	switch {
	case err != nil:
		return nil, err
	case len(nodes) == 0:
		return value.None, nil
	case len(nodes) > 1:
		return nil, diag.Parsef(position(name, nodes[1]), "YAML parsing failed: Expected a single document in the stream but found another document.").
			WithHint("Remove this `---`, or move what follows it to a file of its own.")
	}
	return construct(name, data, nodes[0], opts)
}

// LoadAll reads every document of a YAML stream.
func LoadAll(name string, data []byte, opts Options) ([]value.Value, error) {
	nodes, err := compose(name, data, opts, -1)
	if err != nil {
		return nil, err
	}
	documents := make([]value.Value, len(nodes))
	for i, node := range nodes {
		if documents[i], err = construct(name, data, node, opts); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// compose returns the stream's documents, and stops after limit of them if that is positive.
func compose(name string, data []byte, opts Options, limit int) ([]*goyaml.Node, error) {
	nodes, err := composeStrictly(data, limit)
	for text, repairs, reported := data, 0, err; err != nil; repairs++ {
		if lineOf(err) != lineOf(reported) { // on a repaired line, the columns have moved
			reported = err
		}
		if text = repair(text, err); text == nil || repairs == maxRepairs {
			return nil, syntaxError(name, data, opts, reported)
		}
		nodes, err = composeStrictly(text, limit)
	}
	return nodes, nil
}

func composeStrictly(data []byte, limit int) ([]*goyaml.Node, error) {
	loader, err := goyaml.NewLoader(bytes.NewReader(data), goyaml.WithUniqueKeys(false))
	if err != nil {
		return nil, err
	}
	var nodes []*goyaml.Node
	for len(nodes) != limit {
		node := new(goyaml.Node)
		if err := loader.Load(node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func position(name string, node *goyaml.Node) diag.Pos {
	return diag.Pos{File: name, Line: int32(node.Line), Col: int32(node.Column)}
}

// str gives text the trust that the options grant.
func (o *Options) str(text string, pos diag.Pos) value.Str {
	if !o.Trusted {
		return value.String(text)
	}
	s := value.Authored(text, pos)
	s.Origin.Secret = o.Secret
	return s
}

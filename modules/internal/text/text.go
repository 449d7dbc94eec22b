// Package text has the modules that edit part of a text file.
//
// Each reads the file into a document, works out the new text as a pure function
// of the old, and lets the document write it and settle the file's attributes.
package text

import (
	"errors"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&lineinfile, &blockinfile, &replace, &iniFile, &patch}

// savingArgs say how a document is read and written.
type savingArgs struct {
	Backup   bool   `default:"false" doc:"Keep the old file under a dated name."`
	Validate string `doc:"A command that must accept the new file, with '%s' for its path."`
	Encoding string `default:"utf-8" doc:"The file's encoding."`
}

type document struct {
	h       *module.Handle
	how     savingArgs
	path    string
	existed bool
	text    string
	backup  string
}

func open(h *module.Handle, file string, how savingArgs) *document {
	d := &document{h: h, how: how, path: file}
	info, err := h.Stat(d.path)
	if info.IsDir() {
		h.Fail("Path "+d.path+" is a directory !", "rc", 256)
	}
	if d.existed = err == nil; d.existed {
		data, err := h.ReadText(d.path)
		h.Must(err)
		d.text = decode(h, d.path, data, d.how.Encoding)
	}
	return d
}

// decode fails the module unless all of a file is text in the encoding: an edit would otherwise mix two in it.
func decode(h *module.Handle, file, data, encoding string) string {
	text, err := pystr.DecodeStrictly(data, encoding)
	if errors.Is(err, pystr.ErrUnknownEncoding) {
		h.Must(err)
	} else if err != nil {
		h.Failf("'%s' codec can't decode %s, so it was left as it is: %v. Convert the file, or edit it with its own encoding", encoding, file, err)
	}
	return text
}

func splitLines(text string) []string {
	const added = 8 // room for a block, so that a long file's lines are not copied
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+added), strings.Lines(text))
}

// save writes the new text through any link, except in check mode.
func (d *document) save(text string) {
	h := d.h
	data, err := pystr.Encode(text, d.how.Encoding)
	if h.Must(err); h.Check {
		return
	}
	if dir := path.Dir(d.path); !h.Exists(dir) {
		if err := h.MkdirAll(dir, 0o777); err != nil {
			h.Failf("Error creating %s (%s)", dir, module.BytesErrorText(err))
		}
	}
	h.Must(h.Replace(h.RealPath(d.path), strings.NewReader(data), module.Replacement{
		Attributes: d.contentAttributes(), Validate: d.how.Validate, Unsafe: h.UnsafeWrites(),
		Ready: func() {
			if d.how.Backup {
				d.backup = h.Backup(d.path)
			}
		},
	}))
}

// contentAttributes are those for the file that holds the text. Through a link, the task's are the link's own.
func (d *document) contentAttributes() module.Attributes {
	if d.h.IsLink(d.path) {
		return module.Attributes{}
	}
	return d.h.Attributes()
}

// edit is the outcome of one module's work on a document.
type edit struct {
	changed bool
	msg     string
	diff    value.Value
}

// finish saves the text if it has changed, and settles the attributes.
func (d *document) finish(text string, changed bool, msg string) edit {
	h := d.h
	content := module.TextDiff(d.path+" (content)", "", "")
	if h.Diff {
		module.Add(content, "before", d.text, "after", text)
	}
	if !d.existed && (h.Check || !changed && !h.IsLink(d.path)) {
		return edit{changed, msg, content}
	}
	// New content arrives with its attributes, so what differs has to be noted first.
	attributes := module.Fields()
	differed := changed && h.AttributesDiffer(d.path, d.contentAttributes(), attributes)
	if changed {
		d.save(text)
	}
	if h.SetAttributes(d.path, h.Attributes(), attributes) || differed {
		if changed {
			msg += " and "
		}
		changed, msg = true, msg+"ownership, perms or SE linux context changed"
	}
	header := d.path + " (file attributes)"
	return edit{changed, msg, value.NewList(content, module.Add(attributes, "before_header", header, "after_header", header))}
}

// pattern is a regular expression whose every fault fails the module.
type pattern struct {
	*pyre.Regexp
	h *module.Handle
}

func compile(h *module.Handle, source string, flags pyre.Flags) pattern {
	re, err := pyre.Compile(source, flags)
	if err != nil {
		h.Fail("Task failed: Module failed: " + err.Error())
	}
	return pattern{re, h}
}

func (p pattern) find(text string) *pyre.Match {
	match, err := p.Search(text)
	p.h.Must(err)
	return match
}

package pyxml_test

import (
	"strings"
	"testing"

	"playc/ir/value/pyxml"
)

func TestWhatIsNotXMLIsAnError(t *testing.T) {
	for _, text := range []string{"", "<a>", "<a></b>", "<a/><b/>", "x<a/>", "<a b='1' b='2'/>", "<p:a/>", "<a>&e;</a>", "<a>\x01</a>", strings.Repeat("<a>", 1<<20)} {
		if _, err := (pyxml.Options{}).Parse(text); err == nil {
			t.Errorf("%.40q was read", text)
		}
	}
}

func FuzzWritingKeepsTheDocument(f *testing.F) {
	f.Add("<?xml version='1.0'?><!DOCTYPE a SYSTEM 'a'><!--c--><a x='\t&#9;' xmlns:p='u'><?i  j?> <p:b/><![CDATA[<]]>&amp;é</a>")
	f.Fuzz(func(t *testing.T, text string) {
		document, err := pyxml.Options{}.Parse(text)
		if err != nil {
			return
		}
		written := document.String()
		if again, err := (pyxml.Options{}).Parse(written); err != nil || again.String() != written {
			t.Errorf("%q was written as %q, which reads differently: %v", text, written, err)
		}
	})
}

package codec

import (
	"fmt"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/ir/value/pyxml"
)

func fromXML(text, engine string) (value.Value, error) {
	const failed = "Error when using plugin 'from_xml': "
	if engine != "xmltodict" {
		return nil, fmt.Errorf(failed+"engine: %s is not supported", engine)
	}
	document, err := pyxml.Options{AnyPrefix: true, Decoded: true}.Parse(text)
	if err != nil {
		return nil, fmt.Errorf(failed+"Input Xml is not valid, or playc does not read it: %w", err)
	}
	return xmlData(document), nil
}

// xmlData is an element as xmltodict has it: its text alone, or a dict of @attributes, children and #text.
func xmlData(element *pyxml.Node) value.Value {
	dict := value.NewDict(len(element.Attributes))
	for _, attribute := range element.Attributes {
		dict.Set("@"+attribute.Name(), value.String(attribute.Data))
	}
	var all strings.Builder
	for _, child := range element.Children {
		if child.IsText() {
			all.WriteString(child.Data)
		}
		if child.Kind != pyxml.Element {
			continue
		}
		earlier, repeated := dict.Get(child.Name())
		if list, ok := earlier.(*value.List); ok {
			list.Append(xmlData(child))
		} else if repeated {
			dict.Set(child.Name(), value.NewList(earlier, xmlData(child)))
		} else {
			dict.Set(child.Name(), xmlData(child))
		}
	}
	switch text := pystr.Strip(all.String()); {
	case dict.Len() == 0 && text == "":
		return value.None
	case dict.Len() == 0:
		return value.String(text)
	case text != "":
		dict.Set("#text", value.String(text))
	}
	return dict
}

// Package der reads and writes the encodings that keys and certificates come in: DER, and PEM around it.
//
// It tells two kinds of bad input apart. ErrNoPEM means that no program could find the thing there, so a
// module may replace the file. Unsupported means only that playc is not sure, so the module hands over.
package der

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"math/big"
	"slices"

	"golang.org/x/crypto/cryptobyte"
	tags "golang.org/x/crypto/cryptobyte/asn1"
)

// Unsupported names something that playc cannot read, make or compare with certainty.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Tag is the first byte of an element.
type Tag = byte

// The universal tags, and the bits that make others.
const (
	Boolean         Tag = 0x01
	Integer         Tag = 0x02
	BitString       Tag = 0x03
	OctetString     Tag = 0x04
	Null            Tag = 0x05
	ObjectID        Tag = 0x06
	UTF8String      Tag = 0x0c
	NumericString   Tag = 0x12
	PrintableString Tag = 0x13
	T61String       Tag = 0x14
	IA5String       Tag = 0x16
	UTCTime         Tag = 0x17
	GeneralizedTime Tag = 0x18
	VisibleString   Tag = 0x1a
	UniversalString Tag = 0x1c
	BMPString       Tag = 0x1e
	Sequence        Tag = 0x30
	Set             Tag = 0x31

	Constructed Tag = 0x20
	Context     Tag = 0x80
	Wrapped         = Context | Constructed
)

// Node is an element. A method that meets something unexpected returns a harmless value and notes the fault,
// which all nodes of one Parse share: a reader asks Err once, at its end.
type Node struct {
	Raw, Body []byte
	fault     *error
}

// Parse reads data that holds one element.
func Parse(data []byte) Node { return Node{Body: data, fault: new(error)}.Inner() }

// Err is the first fault that any related node met.
func (n Node) Err() error { return *n.fault }

// Reject notes a fault.
func (n Node) Reject(what string) {
	if *n.fault == nil {
		*n.fault = Unsupported(what)
	}
}

// Expect notes a fault of the encoding unless ok.
func (n Node) Expect(ok bool) {
	if !ok {
		n.Reject("a key, request or certificate that is not in plain DER")
	}
}

// Tag is 0 for an absent element.
func (n Node) Tag() Tag {
	if n.Raw == nil {
		return 0
	}
	return n.Raw[0]
}

// Bytes returns the content of an element that must have the tag.
func (n Node) Bytes(tag Tag) []byte {
	n.Expect(n.Tag() == tag)
	return n.Body
}

func (n Node) children() []Node {
	var items []Node
	for rest := n.Body; len(rest) > 0; {
		var item asn1.RawValue
		var err error
		if rest, err = asn1.Unmarshal(rest, &item); err != nil || item.FullBytes[0] == 0 {
			n.Expect(false)
			return nil
		}
		items = append(items, Node{item.FullBytes, item.Bytes, n.fault})
	}
	return items
}

// Items returns the members of an element that must have the tag.
func (n Node) Items(tag Tag) []Node {
	n.Expect(n.Tag() == tag)
	return n.children()
}

// Fields returns a sequence's members, of which there must be least to most. Absent ones fill the list up.
func (n Node) Fields(least, most int) []Node {
	items := n.Items(Sequence)
	n.Expect(least <= len(items) && len(items) <= most)
	for len(items) < most {
		items = append(items, Node{fault: n.fault})
	}
	return items
}

// Optional matches items with tags, in order, and gives an absent element for a tag that is left out.
func (n Node) Optional(items []Node, wanted ...Tag) []Node {
	found := make([]Node, len(wanted))
	for i, tag := range wanted {
		if found[i].fault = n.fault; len(items) > 0 && items[0].Tag() == tag {
			found[i], items = items[0], items[1:]
		}
	}
	n.Expect(len(items) == 0)
	return found
}

// Inner reads the content as one element.
func (n Node) Inner() Node {
	if items := n.children(); len(items) == 1 {
		return items[0]
	}
	n.Expect(false)
	return Node{fault: n.fault}
}

// Within reads other bytes as one element that shares this one's fault.
func (n Node) Within(data []byte) Node { return Node{Body: data, fault: n.fault}.Inner() }

// As gives an implicitly tagged element the tag of its type.
func (n Node) As(tag Tag) Node { return n.Within(Encode(tag, n.Body)) }

// Int reads an integer.
func (n Node) Int() *big.Int {
	number, raw := new(big.Int), cryptobyte.String(n.Raw)
	n.Expect(raw.ReadASN1Integer(number))
	return number
}

// OID reads an object identifier, in dotted form.
func (n Node) OID() string {
	var oid x509.OID
	if oid.UnmarshalBinary(n.Bytes(ObjectID)) != nil || len(n.Body) > 63 {
		n.Expect(false)
		return ""
	}
	return oid.String()
}

// Bits reads a bit string of whole bytes.
func (n Node) Bits() []byte {
	bits, whole := bytes.CutPrefix(n.Bytes(BitString), []byte{0})
	n.Expect(whole)
	return bits
}

// True reads a boolean that is false when it is absent.
func (n Node) True() bool {
	n.Expect(n.Raw == nil || bytes.Equal(n.Raw, True()))
	return n.Raw != nil
}

// Encode makes an element.
func Encode(tag Tag, content ...[]byte) []byte {
	b := cryptobyte.NewBuilder(nil)
	b.AddASN1(tags.Tag(tag), func(b *cryptobyte.Builder) { b.AddBytes(slices.Concat(content...)) })
	return b.BytesOrPanic() // only for a tag of several bytes, which no caller has
}

// Seq makes a sequence.
func Seq(members ...[]byte) []byte { return Encode(Sequence, members...) }

// Sorted makes a set, whose members DER wants in order.
func Sorted(tag Tag, members [][]byte) []byte {
	return Encode(tag, slices.SortedFunc(slices.Values(members), bytes.Compare)...)
}

// Retag gives an element an implicit tag.
func Retag(tag Tag, element []byte) []byte { return slices.Concat([]byte{tag}, element[1:]) }

// Int makes integers, one after another.
func Int(numbers ...*big.Int) []byte {
	b := cryptobyte.NewBuilder(nil)
	for _, n := range numbers {
		b.AddASN1BigInt(n)
	}
	return b.BytesOrPanic()
}

// Small makes an integer.
func Small(n int) []byte { return Int(big.NewInt(int64(n))) }

// True makes a boolean.
func True() []byte { return []byte{Boolean, 1, 0xff} }

// Bits makes a bit string of whole bytes.
func Bits(content []byte) []byte { return Encode(BitString, []byte{0}, content) }

// OID makes an object identifier, or gives nil if the text is none.
func OID(dotted string) []byte {
	oid, err := x509.ParseOID(dotted)
	if err != nil {
		return nil
	}
	content, _ := oid.MarshalBinary() // it never fails
	return Encode(ObjectID, content)
}

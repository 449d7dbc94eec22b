package vault

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A body is four times as large as its text, so both rounds of hex are done piece by piece.

func (e *Envelope) readBody(body []byte) error {
	inner := bufio.NewReader(hex.NewDecoder(&unspaced{body}))
	for _, into := range []*[]byte{&e.Salt, &e.mac} {
		line, err := inner.ReadBytes('\n')
		if err == nil {
			*into, err = hex.AppendDecode(nil, line[:len(line)-1])
		}
		if err != nil {
			return err
		}
	}
	ciphertext := bytes.NewBuffer(make([]byte, 0, len(body)/4+bytes.MinRead))
	_, err := ciphertext.ReadFrom(hex.NewDecoder(inner))
	e.ciphertext = ciphertext.Bytes()
	return err
}

// unspaced reads text without its white space.
type unspaced struct{ text []byte }

func (u *unspaced) Read(into []byte) (n int, err error) {
	text, at := u.text, 0
	if len(text) == 0 {
		return 0, io.EOF
	}
	for at < len(text) && n < len(into) {
		if c := text[at]; c <= ' ' || c >= utf8.RuneSelf {
			if r, size := utf8.DecodeRune(text[at:]); unicode.IsSpace(r) {
				at += size
				continue
			}
		}
		into[n] = text[at]
		n, at = n+1, at+1
	}
	u.text = text[at:]
	return n, nil
}

func (e *Envelope) appendBody(out []byte) []byte {
	inner := fmt.Appendf(nil, "%x\n%x\n", e.Salt, e.mac)
	size := 2*len(inner) + 4*len(e.ciphertext)
	out = slices.Grow(out, size+size/lineWidth+1)
	const perLine = lineWidth / 2
	for piece := range slices.Chunk(e.ciphertext, 1<<12) {
		inner = hex.AppendEncode(inner, piece)
		whole := len(inner) - len(inner)%perLine
		for line := range slices.Chunk(inner[:whole], perLine) {
			out = append(hex.AppendEncode(out, line), '\n')
		}
		inner = append(inner[:0], inner[whole:]...)
	}
	if len(inner) > 0 {
		out = append(hex.AppendEncode(out, inner), '\n')
	}
	return out
}

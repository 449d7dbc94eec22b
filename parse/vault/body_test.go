package vault

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestABodyInPiecesIsTheWholeOne(t *testing.T) {
	for _, size := range []int{0, 16, 32, 48, 64, 80, 4096, 4112, 20000} {
		e := &Envelope{Salt: []byte("salt"), mac: []byte("mac"), ciphertext: bytes.Repeat([]byte("0123456789abcde\n"), size/16)}
		var want []byte
		for line := range slices.Chunk(fmt.Appendf(nil, "%x", fmt.Sprintf("%x\n%x\n%x", e.Salt, e.mac, e.ciphertext)), lineWidth) {
			want = append(append(want, line...), '\n')
		}
		if !bytes.Equal(e.appendBody(nil), want) {
			t.Errorf("%d bytes are written otherwise", size)
		}
		for _, space := range []string{"\n", "\r\n  ", "\u00a0\n\t"} {
			body, read := " "+string(want[:1])+strings.ReplaceAll("\n"+string(want[1:]), "\n", space), &Envelope{}
			if err := read.readBody([]byte(body)); err != nil || !bytes.Equal(read.appendBody(nil), want) {
				t.Errorf("%d bytes with %q: %v", size, space, err)
			}
			for _, extra := range []string{"3", "30", "0a", "zz", "\x00"} {
				if read.readBody([]byte(body+extra)) == nil {
					t.Errorf("%d bytes and then %q are taken", size, extra)
				}
			}
		}
	}
}

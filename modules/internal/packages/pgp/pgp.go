// Package pgp lists the public keys in an OpenPGP file, which spares starting gpg to learn
// that a key is there. It verifies nothing: that is left to the package manager.
package pgp

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
)

// Key is a primary key or a subkey.
type Key struct {
	Fingerprint string // in upper-case hexadecimal, as is ID
	ID          string
	Expires     time.Time // zero for never
}

const armorStart = "-----BEGIN PGP PUBLIC KEY BLOCK-----"

// IsArmored reports whether a file holds its keys as text.
func IsArmored(file string) bool { return strings.Contains(file, armorStart) }

// The packets and the parts of a signature that matter here, as RFC 9580 numbers them.
const (
	signaturePacket, keyPacket, subkeyPacket = 2, 6, 14
	createdPart, lifetimePart, issuerPart    = 2, 9, 16
)

// Keys returns the keys in an armored or binary file, as far as it can be read.
func Keys(file string) []Key {
	data := binaryOf(file)
	var keys []Key
	var primary Key
	var born, lastSigned uint32
	for len(data) > 0 {
		var tag byte
		var body []byte
		tag, body, data = nextPacket(data)
		switch {
		case (tag == keyPacket || tag == subkeyPacket) && len(body) > 5:
			key := identify(body)
			if tag == keyPacket {
				primary = key
			} else if len(keys) > 0 {
				key.Expires = primary.Expires
			}
			keys, born, lastSigned = append(keys, key), binary.BigEndian.Uint32(body[1:]), 0
		case tag == signaturePacket && keys != nil:
			// The key's own latest word on itself counts.
			key := &keys[len(keys)-1]
			if s := readSignature(body); s.created >= lastSigned && s.issuer == primary.ID {
				if lastSigned = s.created; s.lifetime != 0 {
					key.Expires = time.Unix(int64(born)+int64(s.lifetime), 0)
				} else if key.ID == primary.ID {
					key.Expires = time.Time{}
				}
				if key.ID == primary.ID {
					primary = *key
				}
			}
		}
	}
	return keys
}

// Extract returns, in binary, only the primary key with a fingerprint and what belongs to it. It is nil if the file lacks that key.
func Extract(file, fingerprint string) (packets []byte) {
	wanted := false
	for data := binaryOf(file); len(data) > 0; {
		tag, body, rest := nextPacket(data)
		if tag == keyPacket {
			wanted = len(body) > 5 && strings.EqualFold(identify(body).Fingerprint, fingerprint)
		}
		if wanted && len(body) > 0 {
			packets = append(packets, data[:len(data)-len(rest)]...)
		}
		data = rest
	}
	return packets
}

func binaryOf(file string) []byte {
	if IsArmored(file) {
		return dearmor(file)
	}
	return []byte(file)
}

func dearmor(file string) []byte {
	var data []byte
	for _, block := range strings.Split(file, armorStart)[1:] {
		block, _, _ = strings.Cut(block, "-----END")
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			// Neither a header nor the checksum is content.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				encoded.WriteString(line)
			}
		}
		decoded, _ := base64.StdEncoding.DecodeString(encoded.String())
		data = append(data, decoded...)
	}
	return data
}

// nextPacket gives no rest after a packet that is cut short or is none.
func nextPacket(data []byte) (tag byte, body, rest []byte) {
	header := data[0]
	if header&0x80 == 0 {
		return 0, nil, nil
	} else if header&0x40 != 0 {
		body, rest = cutSized(data[1:])
		return header & 0x3f, body, rest
	}
	body, rest = cutCounted(data[1:], 1<<(header&3))
	return header >> 2 & 0xf, body, rest
}

// cutCounted splits off content whose length comes first, in width bytes.
func cutCounted(data []byte, width int) (content, rest []byte) {
	if len(data) < width {
		return nil, nil
	}
	var size uint64
	for _, b := range data[:width] {
		size = size<<8 | uint64(b)
	}
	return cut(data[width:], size)
}

// cutSized splits off content whose length comes first, in one, two or five bytes.
func cutSized(data []byte) (content, rest []byte) {
	switch {
	case len(data) < 2:
		return nil, nil
	case data[0] < 192:
		return cutCounted(data, 1)
	case data[0] == 255:
		return cutCounted(data[1:], 4)
	}
	return cut(data[2:], uint64(data[0]-192)<<8+uint64(data[1])+192)
}

func cut(data []byte, size uint64) (content, rest []byte) {
	if size > uint64(len(data)) {
		return nil, nil
	}
	return data[:size], data[size:]
}

func identify(body []byte) Key {
	if body[0] == 6 {
		fingerprint := fmt.Sprintf("%X", sha256.Sum256(append(binary.BigEndian.AppendUint32([]byte{0x9b}, uint32(len(body))), body...)))
		return Key{Fingerprint: fingerprint, ID: fingerprint[:16]}
	}
	fingerprint := fmt.Sprintf("%X", sha1.Sum(append(binary.BigEndian.AppendUint16([]byte{0x99}, uint16(len(body))), body...)))
	return Key{Fingerprint: fingerprint, ID: fingerprint[24:]}
}

type signature struct {
	issuer            string
	created, lifetime uint32
}

func readSignature(body []byte) signature {
	var s signature
	if len(body) < 6 || body[0] != 4 {
		return s
	}
	hashed, rest := cutCounted(body[4:], 2)
	unhashed, _ := cutCounted(rest, 2)
	for _, area := range [][]byte{unhashed, hashed} {
		for len(area) > 0 {
			var part []byte
			switch part, area = cutSized(area); {
			case len(part) == 9 && part[0]&0x7f == issuerPart:
				s.issuer = fmt.Sprintf("%X", part[1:])
			case len(part) == 5 && part[0]&0x7f == createdPart:
				s.created = binary.BigEndian.Uint32(part[1:])
			case len(part) == 5 && part[0]&0x7f == lifetimePart:
				s.lifetime = binary.BigEndian.Uint32(part[1:])
			}
		}
	}
	return s
}

// ParseID normalises a key's ID or fingerprint, and reports whether it is one.
func ParseID(text string) (string, bool) {
	id := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "0X")
	return id, strings.Trim(id, "0123456789ABCDEF") == "" && (len(id) == 8 || len(id) >= 16)
}

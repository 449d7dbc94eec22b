package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"playc/modules/internal/extended/pki/der"
)

const (
	sshLabel = "OPENSSH PRIVATE KEY"
	sshMagic = "openssh-key-v1\x00"
	oddSSH   = der.Unsupported("this kind of OpenSSH key")
)

// ErrNotSSH is for a key that OpenSSH has no form for.
var ErrNotSSH = errors.New("Unsupported key type for the OpenSSH format")

// SSH returns the key's type as OpenSSH names it, and its wire form.
func (k *Public) SSH() (name string, wire []byte, err error) {
	var fields any
	switch {
	case k.Type == RSA:
		name, fields = "ssh-rsa", struct{ E, N *big.Int }{k.E, k.N}
	case k.Type == DSA:
		name, fields = "ssh-dss", struct{ P, Q, G, Y *big.Int }{k.P, k.Q, k.G, k.Y}
	case k.Type == Ed25519:
		name, fields = "ssh-ed25519", struct{ Point []byte }{k.Point}
	case k.Type == ECC && k.Curve.native != nil && k.Curve.Size >= 256:
		curve := "nistp" + strconv.Itoa(k.Curve.Size)
		name, fields = "ecdsa-sha2-"+curve, struct{ Curve, Point string }{curve, string(k.Point)}
	default:
		return "", nil, ErrNotSSH
	}
	return name, slices.Concat(ssh.Marshal(struct{ Name string }{name}), ssh.Marshal(fields)), nil
}

// SSHLine is the key as authorized_keys has it, with no comment or newline.
func (k *Public) SSHLine() (string, error) {
	name, wire, err := k.SSH()
	return name + " " + base64.StdEncoding.EncodeToString(wire), err
}

// wireStrings splits off the length-prefixed strings with which data starts.
func wireStrings(data []byte) (fields [][]byte) {
	for len(data) >= 4 && int64(binary.BigEndian.Uint32(data)) <= int64(len(data)-4) {
		end := 4 + int(binary.BigEndian.Uint32(data))
		fields, data = append(fields, data[4:end]), data[end:]
	}
	return fields
}

// ReadSSHPublic reads the wire form. Unlike x/crypto's reader, it takes DSA keys of every size.
func ReadSSHPublic(wire []byte) (*Public, error) {
	fields := append(wireStrings(wire), make([][]byte, 5)...)
	number := func(i int) *big.Int { return new(big.Int).SetBytes(fields[i]) }
	key := &Public{}
	switch name := string(fields[0]); name {
	case "ssh-rsa":
		key.Type, key.E, key.N = RSA, number(1), number(2)
	case "ssh-dss":
		key.Type, key.P, key.Q, key.G, key.Y = DSA, number(1), number(2), number(3), number(4)
	case "ssh-ed25519":
		key.Type, key.Point = Ed25519, fields[1]
	default:
		key.Type, key.Curve, key.Point = ECC, CurveNamed("secp"+strings.TrimPrefix(name, "ecdsa-sha2-nistp")+"r1"), fields[2]
		if key.Curve == nil {
			return nil, oddSSH
		}
	}
	root := der.Parse(key.DER())
	ReadPublic(root)
	if _, again, _ := key.SSH(); root.Err() != nil || !bytes.Equal(again, wire) {
		return nil, oddSSH
	}
	return key, nil
}

// envelope is OpenSSH's file of a private key.
type envelope struct {
	Cipher, KDF, KDFOptions string
	Count                   uint32
	Public, Private         []byte
	Tag                     []byte `ssh:"rest"`
}

// IsSSH reports whether content is in OpenSSH's own format.
func IsSSH(content []byte) bool { return bytes.Contains(content, []byte("-----BEGIN "+sshLabel)) }

// LoadSSH returns the public half of a private key in OpenSSH's format. That half is not encrypted, so it also comes with
// ErrLocked, ErrNotLocked and ErrPassphrase.
func LoadSSH(content []byte, passphrase string) (*Public, error) {
	block, err := der.Find(content, sshLabel)
	if err != nil {
		return nil, err
	}
	var file envelope
	if body, ok := bytes.CutPrefix(block.Bytes, []byte(sshMagic)); !ok || ssh.Unmarshal(body, &file) != nil || file.Count != 1 {
		return nil, oddSSH
	}
	key, err := ReadSSHPublic(file.Public)
	switch locked := file.Cipher != "none"; {
	case err != nil:
		return nil, err
	case locked && passphrase == "":
		return key, ErrLocked
	case locked:
		if _, err := ssh.ParseRawPrivateKeyWithPassphrase(pem.EncodeToMemory(block), []byte(passphrase)); errors.Is(err, x509.IncorrectPasswordError) {
			return key, ErrPassphrase
		} else if err != nil {
			return nil, oddSSH
		}
	case !file.halvesMatch():
		return nil, der.Unsupported(mismatched)
	case passphrase != "":
		return key, ErrNotLocked
	}
	return key, nil
}

// halvesMatch looks for the public fields among the private ones, which spares the milliseconds that x/crypto takes to check an RSA key.
func (e *envelope) halvesMatch() bool {
	if len(e.Private) < 8 || !bytes.Equal(e.Private[:4], e.Private[4:8]) {
		return false
	}
	private, public := wireStrings(e.Private[8:]), wireStrings(e.Public)
	for _, field := range public {
		if !slices.ContainsFunc(private, func(other []byte) bool { return bytes.Equal(field, other) }) {
			return false
		}
	}
	return len(private) >= len(public)+2 // a secret, and the comment
}

// StoreSSH gives the content of the key's file in OpenSSH's format.
func (k *Private) StoreSSH(passphrase string) ([]byte, error) {
	var native any
	var err error
	switch k.Type {
	case DSA:
		return k.storeSSHDSA(passphrase)
	case RSA:
		native = k.rsa()
	case Ed25519:
		native = ed25519.NewKeyFromSeed(k.seed)
	default:
		if native, err = k.ecdsa(); err != nil {
			return nil, err
		}
	}
	block, err := ssh.MarshalPrivateKey(native, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(native, "", []byte(passphrase))
	}
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// storeSSHDSA fills a gap in x/crypto.
func (k *Private) storeSSHDSA(passphrase string) ([]byte, error) {
	if passphrase != "" {
		return nil, der.Unsupported("a DSA key with a passphrase in OpenSSH's format")
	}
	_, wire, err := k.SSH()
	check := random(4)
	private := slices.Concat(check, check, wire, ssh.Marshal(struct {
		X       *big.Int
		Comment string
	}{X: k.D}))
	for padding := byte(1); len(private)%8 != 0; padding++ {
		private = append(private, padding)
	}
	return der.PEM(sshLabel, slices.Concat([]byte(sshMagic), ssh.Marshal(envelope{Cipher: "none", KDF: "none", Count: 1, Public: wire, Private: private}))), err
}

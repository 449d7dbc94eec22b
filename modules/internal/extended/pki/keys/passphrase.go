package keys

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"hash"

	"playc/modules/internal/extended/pki/der"
)

// The ways in which a passphrase is certainly not that of a key.
var (
	ErrLocked     = errors.New("the key needs a passphrase")
	ErrNotLocked  = errors.New("the key has no passphrase")
	ErrPassphrase = errors.New("Incorrect password, could not decrypt key")
)

const (
	oidPBES2      = "1.2.840.113549.1.5.13"
	oidPBKDF2     = "1.2.840.113549.1.5.12"
	oidHMACSHA256 = "1.2.840.113549.2.9"
	oidAES256     = "2.16.840.1.101.3.4.1.42"

	rounds    = 2048 // as the reference writes
	maxRounds = 5_000_000

	unknownCipher = der.Unsupported("the cipher that protects this key")
)

func decrypt(block *pem.Block, passphrase string) ([]byte, error) {
	locked := block.Type == encryptedLabel || len(block.Headers) > 0
	switch {
	case len(block.Headers) > 0 && (block.Headers["Proc-Type"] != "4,ENCRYPTED" || block.Type == encryptedLabel):
		return nil, der.Unsupported("a key with these PEM headers")
	case locked && passphrase == "":
		return nil, ErrLocked
	case !locked && passphrase != "":
		return nil, ErrNotLocked
	case !locked:
		return block.Bytes, nil
	}
	var plain []byte
	var err error
	if block.Type == encryptedLabel {
		plain, err = decryptPKCS8(der.Parse(block.Bytes), passphrase)
	} else if plain, err = x509.DecryptPEMBlock(block, []byte(passphrase)); errors.Is(err, x509.IncorrectPasswordError) { //nolint:staticcheck // the reference's default format
		err = ErrPassphrase
	} else if err != nil {
		err = unknownCipher
	}
	// The padding fits by chance for one wrong passphrase in 256. What then starts like a key is for the parser to judge.
	if err == nil && !startsLikeKey(plain) {
		err = ErrPassphrase
	}
	return plain, err
}

// startsLikeKey looks for a sequence that opens with a version number.
func startsLikeKey(plain []byte) bool {
	return len(plain) > 8 && plain[0] == der.Sequence && bytes.Contains(plain[2:8], []byte{der.Integer, 1})
}

func decryptPKCS8(n der.Node, passphrase string) ([]byte, error) {
	fields := n.Fields(2, 2)
	scheme := fields[0].Fields(2, 2)
	parts := scheme[1].Fields(2, 2)
	derivation, encryption := parts[0].Fields(2, 2), parts[1].Fields(2, 2)
	settings := n.Optional(derivation[1].Items(der.Sequence), der.OctetString, der.Integer, der.Integer, der.Sequence)
	salt, count, iv, data := settings[0].Bytes(der.OctetString), settings[1].Int(), encryption[1].Bytes(der.OctetString), fields[1].Bytes(der.OctetString)
	digest := sha1.New
	if settings[3].Raw != nil {
		digest = map[string]func() hash.Hash{
			"1.2.840.113549.2.7": sha1.New, "1.2.840.113549.2.8": sha256.New224, oidHMACSHA256: sha256.New,
			"1.2.840.113549.2.10": sha512.New384, "1.2.840.113549.2.11": sha512.New,
		}[settings[3].Fields(1, 2)[0].OID()]
	}
	newCipher, size := aes.NewCipher, map[string]int{"2.16.840.1.101.3.4.1.2": 16, "2.16.840.1.101.3.4.1.22": 24, oidAES256: 32}[encryption[0].OID()]
	if encryption[0].OID() == "1.2.840.113549.3.7" {
		newCipher, size = des.NewTripleDESCipher, 24
	}
	if scheme[0].OID() != oidPBES2 || derivation[0].OID() != oidPBKDF2 || n.Err() != nil || digest == nil || size == 0 ||
		!count.IsInt64() || count.Int64() < 1 || count.Int64() > maxRounds || settings[2].Raw != nil && !bytes.Equal(settings[2].Raw, der.Small(size)) {
		return nil, unknownCipher
	}
	key, err := pbkdf2.Key(digest, passphrase, salt, int(count.Int64()), size)
	if err != nil {
		return nil, unknownCipher
	}
	block, err := newCipher(key)
	if err != nil || len(iv) != block.BlockSize() || len(data) == 0 || len(data)%len(iv) != 0 {
		return nil, unknownCipher
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, data)
	padding := plain[len(plain)-1]
	if plain, padded := bytes.CutSuffix(plain, bytes.Repeat([]byte{padding}, int(padding))); padded && padding > 0 {
		return plain, nil
	}
	return nil, ErrPassphrase
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

func storePKCS8(plain []byte, passphrase string) ([]byte, error) {
	if passphrase == "" {
		return der.PEM(plainLabel, plain), nil
	}
	salt, iv := random(16), random(aes.BlockSize)
	key, err := pbkdf2.Key(sha256.New, passphrase, salt, rounds, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	data := append(plain, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(data, data)
	settings := der.Seq(der.Encode(der.OctetString, salt), der.Small(rounds), der.Seq(der.OID(oidHMACSHA256), der.Encode(der.Null)))
	scheme := der.Seq(der.Seq(der.OID(oidPBKDF2), settings), der.Seq(der.OID(oidAES256), der.Encode(der.OctetString, iv)))
	return der.PEM(encryptedLabel, der.Seq(der.Seq(der.OID(oidPBES2), scheme), der.Encode(der.OctetString, data))), nil
}

func storeTraditional(label string, plain []byte, passphrase string) ([]byte, error) {
	if passphrase == "" {
		return der.PEM(label, plain), nil
	}
	block, err := x509.EncryptPEMBlock(rand.Reader, label, plain, []byte(passphrase), x509.PEMCipherAES256) //nolint:staticcheck // the reference's default format
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

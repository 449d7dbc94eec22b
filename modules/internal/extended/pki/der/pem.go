package der

import (
	"bytes"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
)

// ErrNoPEM is for content that certainly does not hold what was looked for.
var ErrNoPEM = errors.New("Unable to load PEM file. It has no whole block of the right kind between -----BEGIN and -----END lines.")

// Blocks returns all PEM blocks of a file. One that cannot be read is never passed over.
func Blocks(content []byte) ([]*pem.Block, error) {
	var rest []byte
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		rest = append(append(rest, bytes.TrimSpace(line)...), '\n')
	}
	var blocks []*pem.Block
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	if len(blocks) != bytes.Count(content, []byte("-----END")) {
		return nil, Unsupported("a PEM block that is damaged or oddly laid out")
	}
	return blocks, nil
}

// Find returns the first block with one of the labels. The first label is the general name of the thing.
func Find(content []byte, labels ...string) (*pem.Block, error) {
	blocks, err := Blocks(content)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		if slices.Contains(labels, block.Type) {
			return block, nil
		} else if strings.HasSuffix(block.Type, labels[0]) {
			return nil, Unsupported("a PEM block of the kind " + block.Type)
		}
	}
	if blocks == nil && IsSequence(content) {
		return nil, Unsupported("DER where PEM is expected")
	}
	return nil, ErrNoPEM
}

// IsSequence reports whether content is one sequence, as every key and certificate is.
func IsSequence(content []byte) bool {
	root := Parse(content)
	return len(root.Items(Sequence)) > 0 && root.Err() == nil
}

// PEM makes a block.
func PEM(label string, content []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: content})
}

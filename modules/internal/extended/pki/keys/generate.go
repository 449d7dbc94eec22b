package keys

import (
	"context"
	"crypto/dsa" //nolint:staticcheck // tasks may ask for it
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"playc/modules/internal/extended/pki/der"
	"playc/modules/module"
)

// Generate makes a key. The size counts for RSA and DSA, and the curve for ECC.
func Generate(h *module.Handle, kind Type, size int, curve *Curve) (*Private, error) {
	h.NoProbe()
	var native any
	var err error
	switch {
	case kind.IsRaw():
		return FromRaw(kind, random(kind.algorithm().rawSize)), nil
	case kind == DSA:
		return generateDSA(h.Context(), size)
	case kind == ECC && curve.native == nil:
		return generateWithOpenSSL(h, curve)
	case kind == ECC:
		native, err = ecdsa.GenerateKey(curve.native(), rand.Reader)
	case size < 1024 || size > maxBits:
		return nil, der.Unsupported(fmt.Sprintf("making an RSA key of %d bits: the size must be from 1024 to %d", size, maxBits))
	default:
		native, err = rsa.GenerateKey(rand.Reader, size)
	}
	if err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(native)
	if err != nil {
		return nil, err
	}
	return Load(der.PEM(plainLabel, encoded), "")
}

// generateDSA finds the primes itself: crypto/dsa lacks 4096 bits, and takes a minute for 3072.
func generateDSA(ctx context.Context, size int) (*Private, error) {
	if !slices.Contains([]int{1024, 2048, 3072, 4096}, size) {
		return nil, errors.New("Key size must be 1024, 2048, 3072, or 4096 bits.")
	}
	orderSize := 256
	if size == 1024 {
		orderSize = 160
	}
	q, err := rand.Prime(rand.Reader, orderSize)
	if err != nil {
		return nil, err
	}
	p, err := findPrime(ctx, size, new(big.Int).Lsh(q, 1), 1, false)
	if err != nil {
		return nil, err
	}
	g := big.NewInt(1)
	for base := int64(2); g.BitLen() == 1; base++ {
		g.Exp(big.NewInt(base), new(big.Int).Div(p, q), p)
	}
	native := dsa.PrivateKey{PublicKey: dsa.PublicKey{Parameters: dsa.Parameters{P: p, Q: q, G: g}}}
	err = dsa.GenerateKey(&native, rand.Reader)
	return &Private{Public: Public{Type: DSA, P: p, Q: q, G: g, Y: native.Y}, D: native.X}, err
}

// SafePrime finds the modulus of a Diffie-Hellman group in which 2 generates the subgroup of prime order.
func SafePrime(ctx context.Context, size int) (*big.Int, error) {
	return findPrime(ctx, size, big.NewInt(24), 23, true)
}

// findPrime returns a random prime of a size that leaves a remainder when divided by step. Half of a safe one, rounded down, is prime too.
// These primes are public, so the search need not take constant time.
func findPrime(ctx context.Context, size int, step *big.Int, remainder int64, safe bool) (*big.Int, error) {
	window, bound := 1<<12, 1<<14
	if safe { // they are rare enough to pay for a long sieve
		window, bound = size*size/16, size*size/4
	}
	small, one, two := oddPrimes(bound), big.NewInt(1), big.NewInt(2)
	for {
		start := new(big.Int).SetBytes(random(size/8 + 1))
		start.Rsh(start, uint(8-size%8)).SetBit(start, size-1, 1)
		start.Sub(start, new(big.Int).Mod(start, step)).Add(start, big.NewInt(remainder))
		for i, composite := range sieve(start, step, window, small, safe) {
			if composite {
				continue
			} else if err := ctx.Err(); err != nil {
				return nil, err
			}
			p := new(big.Int).Mul(step, big.NewInt(int64(i)))
			if p.Add(p, start); p.BitLen() != size || new(big.Int).Exp(two, new(big.Int).Sub(p, one), p).Cmp(one) != 0 {
				continue
			}
			if (!safe || new(big.Int).Rsh(p, 1).ProbablyPrime(8)) && p.ProbablyPrime(8) {
				return p, nil
			}
		}
	}
}

// sieve marks each i for which a small prime divides start + i*step or, if safe, that less one.
func sieve(start, step *big.Int, window int, small []int64, safe bool) []bool {
	composite := make([]bool, window)
	bad := []int64{0}
	if safe {
		bad = append(bad, 1)
	}
	var prime, at, inverse big.Int
	for _, p := range small {
		if prime.SetInt64(p); inverse.ModInverse(inverse.Mod(step, &prime), &prime) == nil {
			continue
		}
		at.Mod(start, &prime)
		for _, remainder := range bad {
			for i := (p + remainder - at.Int64()) * inverse.Int64() % p; i < int64(window); i += p {
				composite[i] = true
			}
		}
	}
	return composite
}

func oddPrimes(bound int) []int64 {
	var primes []int64
	composite := make([]bool, bound)
	for n := 3; n < bound; n += 2 {
		if !composite[n] {
			primes = append(primes, int64(n))
			for multiple := 3 * n; multiple < bound; multiple += 2 * n {
				composite[multiple] = true
			}
		}
	}
	return primes
}

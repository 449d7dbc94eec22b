package scalar

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/random"
	"playc/ir/value"
)

func pick(from, start, step, seed value.Value) (value.Value, error) {
	source, err := random.New(seed)
	if err != nil {
		return nil, err
	}
	if end, ok := value.AsBig(from); ok {
		return pickInteger(source, start, end, step)
	}
	if value.Truth(start) || value.Truth(step) {
		return nil, errors.New("start and step can only be used with integer values")
	}
	count, err := value.Length(from)
	if _, isMapping := from.(value.Mapping); err != nil || isMapping {
		return nil, errors.New("random can only be used on sequences and integers")
	} else if count == 0 {
		return nil, errors.New("cannot choose from an empty sequence")
	}
	return value.GetItem(from, value.Int(source.Below(count))), nil
}

// pickInteger is randrange.
func pickInteger(source random.Source, startArg value.Value, end *big.Int, stepArg value.Value) (value.Value, error) {
	bounds := [...]*big.Int{big.NewInt(0), big.NewInt(1)}
	for i, given := range [...]value.Value{startArg, stepArg} {
		if n, ok := value.AsBig(given); !ok && value.Truth(given) {
			return nil, define.Mismatch("integers for start and step", given)
		} else if value.Truth(given) {
			bounds[i] = n
		}
	}
	start, step := bounds[0], bounds[1]
	count := new(big.Int).Sub(end, start)
	count.Add(count, step).Sub(count, big.NewInt(int64(step.Sign()))).Quo(count, step)
	if count.Sign() <= 0 {
		return nil, fmt.Errorf("empty range from %s to %s", start, end)
	}
	n := source.BelowBig(count)
	return value.FromBig(n.Mul(n, step).Add(n, start)), nil
}

// shuffle returns what it cannot shuffle as it is, like the reference.
func shuffle(v, seed value.Value) (value.Value, error) {
	items, err := value.Items(v)
	if err != nil {
		return v, nil
	}
	if !value.Truth(seed) {
		seed = value.None
	}
	items = slices.Clone(items)
	if source, err := random.New(seed); err == nil {
		random.Shuffle(source, items)
	}
	return value.NewList(items...), nil
}

func randomMAC(prefix string, seed value.Value) (string, error) {
	bytes := strings.Split(strings.ToLower(prefix), ":")
	notHex := func(b string) bool { return len(b) < 2 || strings.Trim(b[:2], "0123456789abcdef") != "" }
	if len(bytes) > 5 || slices.ContainsFunc(bytes, notHex) {
		return "", fmt.Errorf("Invalid value (%s) for random_mac: give one to five hexadecimal bytes, as in 52:54:00", prefix)
	}
	source, err := random.New(seed)
	if err != nil {
		return "", err
	}
	const least = 1 << 36 // the first number of ten hexadecimal digits
	for digits := fmt.Sprintf("%x", least+source.BelowBig(big.NewInt(15*least)).Int64()); len(bytes) < 6; digits = digits[2:] {
		bytes = append(bytes, digits[:2])
	}
	return strings.Join(bytes, ":"), nil
}

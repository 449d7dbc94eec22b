package method

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"playc/ir/value"
)

// maxShift bounds << and to_bytes.
const maxShift = 1 << 20

func (c *call) onNumber(v value.Value) value.Value {
	n, isInt := value.AsBig(v)
	if !isInt {
		return c.onFloat(float64(v.(value.Float)))
	}
	switch c.name {
	case "to_bytes":
		return c.toBytes(n)
	case "__and__", "__or__", "__xor__", "__lshift__", "__rshift__":
		return c.bitwise(v, n)
	}
	switch c.signature(""); c.name {
	case "bit_length":
		return value.Int(n.BitLen())
	case "bit_count":
		count := 0
		for _, word := range n.Bits() {
			count += bits.OnesCount(uint(word))
		}
		return value.Int(count)
	case "is_integer":
		return value.True
	case "as_integer_ratio":
		return value.NewTuple(value.FromBig(n), value.Int(1))
	}
	return value.FromBig(n)
}

func (c *call) onFloat(f float64) value.Value {
	switch c.signature(""); c.name {
	case "is_integer":
		return value.Bool(f == math.Trunc(f) && !math.IsInf(f, 0))
	case "as_integer_ratio":
		if ratio := new(big.Rat).SetFloat64(f); ratio != nil {
			return value.NewTuple(value.FromBig(ratio.Num()), value.FromBig(ratio.Denom()))
		}
		return c.fail("cannot convert %s to integer ratio", value.FormatFloat(f))
	}
	return value.Float(f)
}

func (c *call) bitwise(receiver value.Value, x *big.Int) value.Value {
	y, ok := value.AsBig(c.arg(0))
	if !c.signature("other") || !ok {
		return c.fail("%s() needs an integer", c.name)
	}
	z := new(big.Int)
	switch c.name {
	case "__and__":
		z.And(x, y)
	case "__or__":
		z.Or(x, y)
	case "__xor__":
		z.Xor(x, y)
	default:
		if count := c.int(0, 0); count < 0 || count > maxShift {
			return c.fail("the shift count must be between 0 and %d", maxShift)
		} else if c.name == "__lshift__" {
			return value.FromBig(z.Lsh(x, uint(count)))
		} else {
			return value.FromBig(z.Rsh(x, uint(count)))
		}
	}
	if receiver.TypeName() == "bool" && c.arg(0).TypeName() == "bool" {
		return value.Bool(z.Sign() != 0)
	}
	return value.FromBig(z)
}

func (c *call) toBytes(n *big.Int) value.Value {
	c.signature("length= byteorder= signed=")
	length, order, signed := c.int(0, 1), c.text(1, "big"), value.Truth(c.arg(2))
	if length < 0 || length > maxShift || order != "big" && order != "little" {
		return c.fail("to_bytes() needs a length, and 'big' or 'little'")
	}
	needed := n.BitLen()
	if n.Sign() < 0 {
		needed = new(big.Int).Not(n).BitLen()
	}
	if signed && n.Sign() != 0 {
		needed++
	}
	if needed > 8*length || n.Sign() < 0 && !signed {
		return c.fail("the integer does not fit in %d bytes", length)
	}
	data := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*length))).FillBytes(make([]byte, length))
	if order == "little" {
		slices.Reverse(data)
	}
	return value.Bytes(data)
}

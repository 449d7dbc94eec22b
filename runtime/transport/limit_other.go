//go:build !unix

package transport

func connectionLimit() int { return 1 << 14 }

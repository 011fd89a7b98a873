package store

import (
	"context"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"
)

func checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, data) }

// jigsaw is the checksum of a file whose pieces come in any order, which spares reading it back.
// A CRC is the remainder of a polynomial over GF(2), so with n the number of bytes in B,
//
//	crc(A followed by B) = crc(A) x⁸ⁿ + crc(B)
//
// It is safe for concurrent use.
type jigsaw struct {
	size int64
	sum  atomic.Uint32
}

// add takes the checksum of the piece that ends at an offset.
func (j *jigsaw) add(sum uint32, end int64) {
	for bit, after := 0, j.size-end; after > 0; bit, after = bit+1, after>>1 {
		if after&1 == 1 {
			sum = multiply(sum, byteShifts()[bit])
		}
	}
	for old := j.sum.Load(); !j.sum.CompareAndSwap(old, old^sum); {
		old = j.sum.Load()
	}
}

// read adds a piece that is in the file already.
func (j *jigsaw) read(file *os.File, from, to int64) error {
	if from >= to {
		return nil
	}
	sum, err := checksumRange(context.Background(), file, from, to)
	j.add(sum, to)
	return err
}

// byteShifts holds x⁸ⁿ for n = 1, 2, 4 and so on.
var byteShifts = sync.OnceValue(func() *[63]uint32 {
	powers := [63]uint32{1 << (31 - 8)}
	for i := range powers[1:] {
		powers[i+1] = multiply(powers[i], powers[i])
	}
	return &powers
})

// multiply is the product modulo the CRC's polynomial. The highest bit stands for x⁰.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.IEEE&-(b&1)
	}
	return product
}

// Package raw treats numbers and files as plain bytes.
package raw

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"unsafe"
)

// Bytes views numbers as their own memory, with no copy.
func Bytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// SHA256 gives a file's checksum as sha256sum prints it.
func SHA256(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

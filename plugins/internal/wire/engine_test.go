package wire

import (
	"testing"
	"testing/fstest"
)

func TestChecksumCoversSourceAlone(t *testing.T) {
	tree := fstest.MapFS{"a/nuts.go": {Data: []byte("depth 10")}}
	plain := checksum(tree)
	for _, name := range []string{"a/nuts_test.go", "a/testdata/b.go", "go.mod"} {
		tree[name] = &fstest.MapFile{Data: []byte("which a copy of the SDK lacks")}
	}
	if checksum(tree) != plain {
		t.Error("files that decide no draw change the checksum")
	}
	if tree["a/nuts.go"].Data = []byte("depth 11"); checksum(tree) == plain {
		t.Error("an edit leaves the checksum as it was")
	}
}

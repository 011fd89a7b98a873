package wire

import (
	"fmt"
	"go/version"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"temper.example/temper"
)

// Engine identifies all that decides the bits of a chain in this program: the source of the
// samplers, proposals and priors, the numerical library, and the compiler. Two programs with the
// same engine take the same steps. A release's number would not do, since the SDK is copied and
// can be edited.
func Engine() string { return engine() }

var engine = sync.OnceValue(func() string {
	facts := []string{checksum(temper.SDK), version.Lang(runtime.Version()), runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Replace != nil && module.Path == numerics {
				return "" // a folder has no version
			} else if module.Path == numerics {
				facts = append(facts, module.Version)
			}
		}
		for _, setting := range info.Settings {
			// These choose where multiplications and additions are fused, and which of gonum's kernels run.
			if slices.Contains([]string{"GOAMD64", "GOARM64", "GOEXPERIMENT", "-gcflags", "-tags"}, setting.Key) {
				facts = append(facts, setting.Key+"="+setting.Value)
			}
		}
	}
	return strings.Join(facts, " ")
})

const numerics = "gonum.org/v1/gonum"

// checksum covers the Go files of a tree, but for tests. The assembly is generated from them.
func checksum(tree fs.FS) string {
	sum, buffer := crc32.NewIEEE(), make([]byte, 16<<10)
	var total int64
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, _ := tree.Open(name)
		n, _ := io.CopyBuffer(sum, file, buffer)
		total += n
		return file.Close()
	})
	return fmt.Sprintf("%08x:%d", sum.Sum32(), total)
}

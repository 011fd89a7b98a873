// Package scaffold writes a new plugin that builds and runs as it is.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"

	"temper.example/temper"
	"temper.example/temper/framework"
)

// templates has a folder LANGUAGE-KIND for each sort of plugin. The ending .txt keeps Go's tools
// away from a file, and is dropped.
//
//go:embed templates
var templates embed.FS

// sdkFolder is where a Go plugin keeps its copy of the SDK, since no module proxy serves it.
const sdkFolder = "temper-sdk"

// Config is the name of the config that comes with every new plugin.
const Config = "run.toml"

// Write makes a plugin in dir, which must be absent or empty.
func Write(dir, language, kind string) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return framework.Invalid("", "%s is not empty, so nothing was written; choose a new folder", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return framework.Invalid("", "%v; choose a new folder", err)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := programName(filepath.Base(absolute))
	files, folder := fstest.MapFS{}, path.Join("templates", language+"-"+kind)
	err = eachFile(templates, folder, func(file string, text []byte) {
		files[strings.TrimSuffix(path.Base(file), ".txt")] = &fstest.MapFile{Data: bytes.ReplaceAll(text, []byte("{{name}}"), []byte(name))}
	})
	if err == nil && language == "go" {
		err = addModule(files, name)
	}
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// programName makes a folder's name fit for a Go module, after which `go build` names the program.
func programName(folder string) string {
	name := strings.Trim(regexp.MustCompile(`[^A-Za-z0-9_-]+`).ReplaceAllString(folder, "-"), "-")
	// The go command drops a last element such as v2, and a folder is in the way of the SDK's name.
	if reserved, _ := regexp.MatchString(`^(|v\d+|`+sdkFolder+`)$`, name); reserved {
		return "plugin"
	}
	return name
}

// addModule adds the SDK, and a go.mod that requires the versions that temper was built with.
func addModule(files fstest.MapFS, name string) error {
	err := eachFile(temper.SDK, ".", func(file string, text []byte) {
		if !strings.HasSuffix(file, "_test.go") && !strings.Contains(file, "/testdata/") {
			files[path.Join(sdkFolder, file)] = &fstest.MapFile{Data: text}
		}
	})
	if err != nil {
		return err
	}
	first, rest, _ := strings.Cut(string(files[sdkFolder+"/go.mod"].Data), "\n")
	sdk := strings.TrimPrefix(first, "module ")
	rest = regexp.MustCompile(`(?m)^tool (\([^)]*\)|.*)\n`).ReplaceAllString(rest, "")
	module := fmt.Sprintf("module example.com/%s\n%s\nrequire %s v0.0.0\n\nreplace %s => ./%s\n", name, rest, sdk, sdk, sdkFolder)
	files["go.mod"], files["go.sum"] = &fstest.MapFile{Data: []byte(module)}, files[sdkFolder+"/go.sum"]
	return nil
}

func eachFile(tree embed.FS, folder string, visit func(file string, text []byte)) error {
	return fs.WalkDir(tree, folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := tree.ReadFile(file)
		visit(file, text)
		return err
	})
}

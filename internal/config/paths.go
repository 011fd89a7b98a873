package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Path resolves a path that the config gives. It stays short, for messages, where it can.
func (c *Config) Path(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if here, err := os.Getwd(); err == nil {
		return relativeInside(here, path)
	}
	return path
}

// relativeInside returns an absolute path relative to dir if it lies there, and else unchanged.
func relativeInside(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// Files lists the relative paths that the config gives for data, plugins, Python and Stan.
func (c *Config) Files() (files []string) {
	mapPaths(nil, c.tree, func(path string, sure bool) string {
		if sure {
			files = append(files, path)
		}
		return path
	})
	slices.Sort(files)
	return files
}

// fromConfig rewrites a path from the command line so that it starts from the config.
func (c *Config) fromConfig(path string, sure bool) string {
	absolute, err := filepath.Abs(path)
	if info, absent := os.Stat(path); err != nil || !sure && (absent != nil || !info.Mode().IsRegular()) {
		return path
	}
	path = relativeInside(c.Dir, absolute)
	if !filepath.IsAbs(path) {
		return "./" + path
	}
	return path
}

// mapPaths passes each relative path in the value of a key through change. A word of a plugin's command is not sure
// to be a path, unless it is the first and has a slash.
func mapPaths(key []string, value any, change func(path string, sure bool) string) any {
	switch v := value.(type) {
	case map[string]any:
		for name, item := range v {
			v[name] = mapPaths(append(key, name), item, change)
		}
	case []any:
		for i, item := range v {
			_, isWord := item.(string)
			v[i] = mapPaths(key, item, func(path string, sure bool) string { return change(path, sure && (i == 0 || !isWord)) })
		}
	case string:
		if end, sure := pathIn(key, v); end > 0 && !filepath.IsAbs(v) {
			return change(v[:end], sure) + v[end:]
		}
	}
	return value
}

// pathIn gives the length of the path that starts the text of a key, or 0.
func pathIn(key []string, text string) (length int, sure bool) {
	table, name := key[0], key[len(key)-1]
	switch {
	case table == "data" && key[min(1, len(key)-1)] == "join", table == "params" && len(key) == 3:
		sure = name == "file"
	case table != "proposal" && (table != "model" || len(key) != 2):
	case name == "data", name == stanKey:
		sure = true
	case name == "plugin":
		return len(text), strings.Contains(text, "/")
	case name == "interpreter", name == "launcher":
		sure = strings.Contains(text, "/")
	case (name == "python" || name == "pool") && strings.Contains(text, ".py"):
		return strings.LastIndex(text, ".py") + len(".py"), true
	}
	if !sure {
		return 0, false
	}
	return len(text), true
}

package upload

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/turnway/turnway/internal/base/fault"
)

const maxNameRunes = 100

// sniffedTypes are known by their first bytes. Each has its extensions, the usual one first.
var sniffedTypes = map[string][]string{
	"image/png":       {".png"},
	"image/jpeg":      {".jpg", ".jpeg"},
	"image/gif":       {".gif"},
	"image/webp":      {".webp"},
	"application/pdf": {".pdf"},
}

// textTypes are known by their extension, as text may start with any bytes.
var textTypes = map[string]string{".txt": "text/plain", ".csv": "text/csv"}

// identify decides what a file is served as. Its name always ends as that type's
// do, so that a saved copy is never opened as a page or run as a program.
func identify(name string, content []byte) (file, error) {
	if len(content) == 0 {
		return file{}, fault.New(fault.InvalidRequest, "the file is empty")
	}
	name = cleanName(name)
	extension := strings.ToLower(path.Ext(name))
	sniffed := http.DetectContentType(content)
	extensions := sniffedTypes[sniffed]
	if extensions != nil {
		if !slices.Contains(extensions, extension) {
			name += extensions[0]
		}
		return file{name: name, contentType: sniffed, content: content}, nil
	}
	if contentType, ok := textTypes[extension]; ok {
		return file{name: name, contentType: contentType, content: content}, nil
	}
	return file{}, fault.New(fault.InvalidRequest,
		"%q is not a PNG, JPEG, GIF or WebP image, a PDF, or a .txt or .csv file", name)
}

// cleanName drops folders and invisible characters, and keeps the end of a long name.
func cleanName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	visible := slices.DeleteFunc([]rune(name), func(r rune) bool { return !unicode.IsGraphic(r) })
	end := visible[max(0, len(visible)-maxNameRunes):]
	return cmp.Or(strings.TrimSpace(string(end)), "file")
}

package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Mount adds files and folders to an agent's knowledge on this node. A folder
// named after a library puts the files under it in that library.
func (b *Base) Mount(ctx context.Context, agentID string, paths []string) error {
	var files fileSet
	if err := files.addPaths(paths); err != nil {
		return err
	}
	b.mount(ctx, agentID, &files)
	return nil
}

// MountFS is Mount for the files of fsys.
func (b *Base) MountFS(ctx context.Context, agentID string, fsys fs.FS) error {
	var files fileSet
	if err := files.addFolder(fsys, ""); err != nil {
		return err
	}
	b.mount(ctx, agentID, &files)
	return nil
}

// CheckFiles returns the error that Mount would.
func CheckFiles(paths []string) error { return new(fileSet).addPaths(paths) }

func (b *Base) mount(ctx context.Context, agentID string, files *fileSet) {
	for _, reason := range files.skipped {
		b.log.Warn("a knowledge file is left out", "agent", agentID, "reason", reason)
	}
	if len(files.documents) > 0 {
		b.collectionOf(agentID).add(files.documents...)
		_, _ = b.indexOf(ctx, agentID) // spares the first turn the wait; after a failure, a search tries again
		b.awaitEmbedding(ctx, b.embed(agentID, files.documents))
	}
}

// A fileSet gathers the documents of one mount.
type fileSet struct {
	documents []*document
	skipped   []error
	paths     map[string]bool
	ids       map[string]bool
}

func (s *fileSet) addPaths(paths []string) error {
	for _, name := range paths {
		name, err := filepath.Abs(name)
		if err != nil {
			return err
		}
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if info.IsDir() {
			err = s.addFolder(os.DirFS(name), filepath.ToSlash(name))
		} else {
			dir := filepath.Dir(name)
			err = s.addFile(os.DirFS(dir), filepath.ToSlash(dir), filepath.Base(name), info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addFolder skips what is not a document, unless the folder has nothing else.
func (s *fileSet) addFolder(fsys fs.FS, root string) error {
	documents := len(s.documents)
	skipped := len(s.skipped)
	if err := s.walk(fsys, root, ".", nil); err != nil {
		return err
	}
	if len(s.documents) == documents && len(s.skipped) > skipped {
		return s.skipped[skipped]
	}
	return nil
}

// walk follows symbolic links, which is how Kubernetes mounts files, but not in circles.
func (s *fileSet) walk(fsys fs.FS, root, name string, parents []fs.FileInfo) error {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return fmt.Errorf("%s: %w", root, err)
	}
	if !info.IsDir() {
		err := s.addFile(fsys, root, name, info)
		if errors.Is(err, errFormat) || errors.Is(err, errEmpty) {
			s.skipped = append(s.skipped, err)
			return nil
		}
		return err
	}

	if slices.ContainsFunc(parents, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
		return nil
	}
	entries, err := fs.ReadDir(fsys, name)
	if err != nil {
		return fmt.Errorf("%s: %w", root, err)
	}
	parents = append(slices.Clip(parents), info)
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		if err := s.walk(fsys, root, path.Join(name, entry.Name()), parents); err != nil {
			return err
		}
	}
	return nil
}

// hidden reports whether a name is a dot file, or something that an editor or archiver left behind.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "__MACOSX"
}

func (s *fileSet) addFile(fsys fs.FS, root, name string, info fs.FileInfo) error {
	full := norm.NFC.String(path.Join(root, name))
	if s.paths[full] {
		return nil
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: %w", full, errFormat)
	}
	if _, err := readerFor(full, info.Size()); err != nil {
		return fmt.Errorf("%s: %w", full, err)
	}

	content, err := fs.ReadFile(fsys, name)
	if err != nil {
		return fmt.Errorf("%s: %w", root, err)
	}

	// The id leaves out where the folder is, so that it is the same on every node.
	name = norm.NFC.String(name)
	within := path.Join(path.Base(root), name)
	id := documentID(SourceConfig, name)
	for s.ids[id] {
		id = documentID(id, name)
	}
	description := Document{ID: id, Name: name, Library: libraryOf(within), Source: SourceConfig}
	d, err := newDocument(description, full, content)
	if err != nil {
		return err
	}

	if s.ids == nil {
		s.ids = map[string]bool{}
		s.paths = map[string]bool{}
	}
	s.ids[id] = true
	s.paths[full] = true
	s.documents = append(s.documents, d)
	return nil
}

// libraryOf takes the nearest folder above a file that names a library.
func libraryOf(file string) string {
	for _, folder := range slices.Backward(strings.Split(path.Dir(file), "/")) {
		if library, err := ParseLibrary(folder); err == nil {
			return library
		}
	}
	return LibraryDocuments
}

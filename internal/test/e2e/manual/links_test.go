package manual

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

// contributorPages are read beside the source, so they may link to files that a release lacks.
var contributorPages = []string{"CONTRIBUTING.md", "docs/architecture.md", "docs/extending.md"}

func TestEveryLinkResolves(t *testing.T) {
	project := os.DirFS(projectRoot)
	for _, page := range markdownFiles(t) {
		for _, link := range relativeLinks(t, page) {
			if _, err := fs.Stat(project, link.file); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link.file)
				continue
			}

			hasAnchor := link.anchor != "" && path.Ext(link.file) == ".md"
			if hasAnchor && !slices.Contains(headingAnchors(t, link.file), link.anchor) {
				t.Errorf("%s links to %s#%s, which is no heading there", page, link.file, link.anchor)
			}
		}
	}
}

func TestTheReleasedManualLinksOnlyToReleasedFiles(t *testing.T) {
	released := releasedPaths(t)
	isReleased := func(file string) bool {
		topLevel, _, _ := strings.Cut(file, "/")
		return slices.Contains(released, topLevel)
	}

	for _, page := range markdownFiles(t) {
		if !isReleased(page) || slices.Contains(contributorPages, page) {
			continue
		}
		for _, link := range relativeLinks(t, page) {
			if !isReleased(link.file) {
				t.Errorf("%s links to %s, which make dist does not pack", page, link.file)
			}
		}
	}
}

// releasedPaths lists the files and folders that make dist copies into its archive.
func releasedPaths(t *testing.T) []string {
	makefile, err := fs.ReadFile(os.DirFS(projectRoot), "Makefile")
	if err != nil {
		t.Fatal(err)
	}
	copied := regexp.MustCompile(`cp -R (README\.md .*) dist/`).FindSubmatch(makefile)
	if copied == nil {
		t.Fatal("the Makefile has no command that copies the manual into dist/")
	}
	return strings.Fields(string(copied[1]))
}

// markdownFiles lists the project's pages, without those of dependencies, builds, test data and the demo's shop.
func markdownFiles(t *testing.T) []string {
	skippedFolders := []string{".git", "bin", "dist", "node_modules", "testdata", "shop"}
	var files []string
	err := fs.WalkDir(os.DirFS(projectRoot), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(skippedFolders, entry.Name()):
			return fs.SkipDir
		case path.Ext(file) == ".md":
			files = append(files, file)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(files, "README.md") {
		t.Fatalf("the README is not among %v", files)
	}
	return files
}

// A pageLink points to a file, by its path from the project's root.
type pageLink struct {
	file   string
	anchor string
}

// relativeLinks lists a page's links and images that point into the project.
func relativeLinks(t *testing.T, page string) []pageLink {
	var links []pageLink
	for _, node := range descendants(readPage(t, page).document) {
		var destination []byte
		switch node := node.(type) {
		case *ast.Link:
			destination = node.Destination
		case *ast.Image:
			destination = node.Destination
		default:
			continue
		}

		target, err := url.Parse(string(destination))
		switch {
		case err != nil:
			t.Errorf("%s: %v", page, err)
		case target.IsAbs() || path.IsAbs(target.Path):
			// It is a web address, and not a file.
		case target.Path == "":
			links = append(links, pageLink{file: page, anchor: target.Fragment})
		default:
			links = append(links, pageLink{file: path.Join(path.Dir(page), target.Path), anchor: target.Fragment})
		}
	}
	return links
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// headingAnchors lists the anchors that GitHub gives to a page's headings.
func headingAnchors(t *testing.T, file string) []string {
	page := readPage(t, file)
	repeats := map[string]int{}
	var anchors []string
	for _, node := range descendants(page.document) {
		if node.Kind() != ast.KindHeading {
			continue
		}

		var title strings.Builder
		for _, part := range descendants(node) {
			if words, ok := part.(*ast.Text); ok {
				title.Write(words.Value(page.source))
			}
		}
		anchor := notInAnchor.ReplaceAllString(strings.ToLower(title.String()), "")
		anchor = strings.ReplaceAll(anchor, " ", "-")

		if repeats[anchor] == 0 {
			anchors = append(anchors, anchor)
		} else {
			anchors = append(anchors, fmt.Sprintf("%s-%d", anchor, repeats[anchor]))
		}
		repeats[anchor]++
	}
	return anchors
}

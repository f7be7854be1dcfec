package config

import (
	"errors"
	"reflect"

	"github.com/turnway/turnway/internal/shape"
)

// ReadFile reads another of the user's own YAML files by the config file's rules,
// and then runs check. A fault with a path gets its line.
func ReadFile[T any](path string, into *T, check func() error) (err error) {
	from := &sources{file: path, lines: map[string]int{}}
	defer func() {
		if err != nil {
			err = from.locate(err)
		}
	}()
	root, err := parseFile(path)
	if err != nil {
		return err
	}
	if root == nil {
		return errors.New("the file is empty")
	}
	if _, err := (extents{}).of(root); err != nil {
		return err
	}
	t := translator{lines: from.lines, expanded: map[string]bool{}}
	if err := t.value(root, reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	if err := shape.Decode(t.json.Bytes(), into); err != nil {
		return err
	}
	return check()
}

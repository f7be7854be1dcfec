package strictjson

import (
	"errors"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

// Join gives the path of a key of the object at path.
func Join(path, key string) string {
	key = fmt.Sprintf("%.100s", key)
	if path == "" {
		return key
	}
	return path + "." + key
}

// Path returns the path that err names, or "".
func Path(err error) string {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return ""
	}
	path, _ := e.Details["path"].(string)
	return path
}

// Under restates the fault of a part as one of the whole that holds it at prefix.
func Under(prefix string, err error) error {
	if err == nil {
		return nil
	}
	path := Path(err)
	if path == "" {
		return fault.At(prefix, "%v", err)
	}
	return fault.At(prefix+"."+path, "%s", strings.TrimPrefix(fault.From(err).Message, path+": "))
}

func at(path, format string, args ...any) error {
	if path == "" {
		return fault.New(fault.InvalidRequest, "the top level "+format, args...)
	}
	return fault.At(path, format, args...)
}

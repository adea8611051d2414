// Package params reads typed parameters, for handlers on nodes and on workers.
package params

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/punctual/punctual/errorhandling"
)

// Decode reads a T from JSON, or gives the zero T for blank text. Its error is
// permanent, since another attempt would meet the same text.
func Decode[T any](text string) (value T, err error) {
	if strings.TrimSpace(text) == "" {
		return value, nil
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, errorhandling.Permanent(fmt.Errorf("the parameters are not JSON for %v: %w", reflect.TypeFor[T](), err))
	}
	return value, nil
}

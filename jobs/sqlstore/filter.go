package sqlstore

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A filter builds a WHERE clause. Values only ever become parameters.
type filter struct {
	dialect    *dialect
	conditions []string
	args       []any
}

func (t *session) filter(conditions ...string) *filter {
	return &filter{dialect: t.store.dialect, conditions: conditions}
}

// param adds a parameter and returns its placeholder.
func (f *filter) param(value any) string {
	switch v := value.(type) {
	case time.Time:
		value = nanos(v)
	case []int64, []string:
		if f.dialect == sqlite {
			list, _ := json.Marshal(v) // cannot fail for these types
			value = string(list)
		}
	}
	f.args = append(f.args, value)
	return "$" + strconv.Itoa(len(f.args))
}

// and adds a condition, in which each %s stands for one of the values.
func (f *filter) and(condition string, values ...any) *filter {
	params := make([]any, len(values))
	for i, value := range values {
		params[i] = f.param(value)
	}
	f.conditions = append(f.conditions, fmt.Sprintf(condition, params...))
	return f
}

func (f *filter) andIf(wanted bool, condition string, values ...any) *filter {
	if wanted {
		f.and(condition, values...)
	}
	return f
}

func (f *filter) in(column string, list any) *filter {
	return f.and(fmt.Sprintf(f.dialect.in, column, "%s"), list)
}

// apps restricts nothing if apps is nil.
func (f *filter) apps(column string, apps []string) *filter {
	if apps != nil {
		f.in(column, apps)
	}
	return f
}

func (f *filter) contains(column, part string) *filter {
	return f.andIf(part != "", fmt.Sprintf(f.dialect.contains, column, "%s"), part)
}

func (f *filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// limit is empty for 0.
func (f *filter) limit(n int) string {
	if n == 0 {
		return ""
	}
	return " LIMIT " + f.param(int64(n))
}

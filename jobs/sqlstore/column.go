package sqlstore

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/punctual/punctual/jobs/internal/when"
)

// A column ties a field of the row type R to SQL. It holds numbers or texts.
type column[R any] struct {
	name     string
	number   func(*R) int64
	text     func(*R) string
	nullable bool // noTime is stored as NULL
	dest     func(*R) any
}

const noTime = math.MinInt64

// nanos returns a time as it is stored: in nanoseconds since 1970, or noTime for the zero
// time. A time that does not fit becomes the largest or the smallest value, so that a filter
// may hold any time.
func nanos(t time.Time) int64 {
	switch {
	case t.IsZero():
		return noTime
	case t.After(when.Max):
		return math.MaxInt64
	}
	return max(int64(t.Sub(time.Unix(0, 0))), noTime+1)
}

func intColumn[R any, N ~int | ~int64](name string, field func(*R) *N) column[R] {
	return column[R]{
		name:   name,
		number: func(r *R) int64 { return int64(*field(r)) },
		dest:   func(r *R) any { return intField[N]{field(r)} },
	}
}

func timeColumn[R any](name string, field func(*R) *time.Time) column[R] {
	return column[R]{
		name: name, nullable: true,
		number: func(r *R) int64 { return nanos(*field(r)) },
		dest:   func(r *R) any { return timeField{field(r)} },
	}
}

func flagColumn[R any](name string, field func(*R) *bool) column[R] {
	return column[R]{
		name:   name,
		number: func(r *R) int64 { return flag(*field(r)) },
		dest:   func(r *R) any { return flagField{field(r)} },
	}
}

func textColumn[R any](name string, field func(*R) *string) column[R] {
	return column[R]{
		name: name,
		text: func(r *R) string { return *field(r) },
		dest: func(r *R) any { return field(r) },
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (c *column[R]) value(row *R) any {
	if c.text != nil {
		return c.text(row)
	}
	if n := c.number(row); n != noTime || !c.nullable {
		return n
	}
	return nil
}

// array returns the column's value in each of the rows. If they are all the same, as most
// are in a batch, it returns just one, and the statement uses that for every row. The
// statement still gets the number of rows right, because their keys differ.
func (c *column[R]) array(rows []*R) any {
	if c.text != nil {
		return values(rows, c.text)
	}
	return values(rows, c.number)
}

func values[R any, V comparable](rows []*R, value func(*R) V) []V {
	first := value(rows[0])
	if !slices.ContainsFunc(rows, func(row *R) bool { return value(row) != first }) {
		return []V{first}
	}
	return collect(rows, value)
}

func collect[R, V any](rows []R, value func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

// The fields below read a number into a Go value: with ScanInt64 from pgx, and
// with Scan from database/sql, which by itself would go through text.

func scanNumber(field pgtype.Int64Scanner, value any) error {
	n, ok := value.(int64)
	if !ok && value != nil {
		return fmt.Errorf("found %T where a number belongs", value)
	}
	return field.ScanInt64(pgtype.Int8{Int64: n, Valid: ok})
}

type intField[N ~int | ~int64] struct{ to *N }

func (f intField[N]) Scan(value any) error { return scanNumber(f, value) }

func (f intField[N]) ScanInt64(n pgtype.Int8) error {
	if !n.Valid {
		return errors.New("found NULL where a number belongs")
	}
	*f.to = N(n.Int64)
	return nil
}

type flagField struct{ to *bool }

func (f flagField) Scan(value any) error { return scanNumber(f, value) }

func (f flagField) ScanInt64(n pgtype.Int8) error {
	*f.to = n.Int64 != 0
	return nil
}

type timeField struct{ to *time.Time }

func (f timeField) Scan(value any) error { return scanNumber(f, value) }

func (f timeField) ScanInt64(n pgtype.Int8) error {
	*f.to = time.Time{}
	if n.Valid {
		*f.to = time.Unix(0, n.Int64).UTC()
	}
	return nil
}

package xxljob

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Tables are the rows that describe xxl-job's jobs.
type Tables struct{ Groups, Jobs []Row }

// Row holds columns by name, since releases add, drop and reorder them. NULL is empty.
type Row map[string]string

func (r Row) text(column string) string { return strings.TrimSpace(r[column]) }

func (r Row) number(column string) int64 {
	if r.text(column) == "true" { // a port to PostgreSQL may have a boolean for MySQL's TINYINT
		return 1
	}
	n, _ := strconv.ParseInt(r.text(column), 10, 64) // a column that this release lacks counts as 0
	return n
}

// errSource does not quote the source, because that holds a password.
var errSource = errors.New("give the database as mysql://USER:PASSWORD@HOST:3306/xxl_job or postgres://USER:PASSWORD@HOST:5432/xxl_job, with any of / ? # % in the password percent-encoded, or as USER:PASSWORD@tcp(HOST:3306)/xxl_job")

// A database is xxl-job's MySQL, or the PostgreSQL of a port of xxl-job.
type database struct {
	connector driver.Connector
	name      string // for messages
	// findTable is a query that takes a table's name in lower case, and returns the name
	// that the table has here, quoted. If several match, the one in lower case is first.
	findTable string
}

func databaseAt(source string) (database, error) {
	source = strings.TrimPrefix(strings.TrimSpace(source), "jdbc:")
	if scheme, _, _ := strings.Cut(source, "://"); strings.EqualFold(scheme, "postgres") || strings.EqualFold(scheme, "postgresql") {
		return postgresAt(source)
	}
	return mysqlAt(source)
}

// Read takes both tables as they are at one moment, in a transaction that cannot write.
func Read(ctx context.Context, source string) (Tables, error) {
	db, err := databaseAt(source)
	if err != nil {
		return Tables{}, err
	}
	tables, err := db.read(ctx)
	if err != nil {
		return Tables{}, fmt.Errorf("reading %s: %w", db.name, err)
	}
	return tables, nil
}

func (d database) read(ctx context.Context) (tables Tables, _ error) {
	db := sql.OpenDB(d.connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return tables, err
	}
	defer func() { _ = tx.Rollback() }()
	if tables.Groups, err = d.readTable(ctx, tx, "xxl_job_group"); err != nil {
		return tables, err
	}
	tables.Jobs, err = d.readTable(ctx, tx, "xxl_job_info")
	return tables, err
}

// readTable returns a table's rows in the order of their IDs. Its name and those of
// its columns may be in any case.
func (d database) readTable(ctx context.Context, tx *sql.Tx, name string) (all []Row, _ error) {
	var table string
	err := tx.QueryRowContext(ctx, d.findTable, name).Scan(&table)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("this user sees no table %s: it is not the database of xxl-job 2.2 to 3.4, or the user lacks SELECT, or on PostgreSQL the URL needs ?currentSchema=NAME", name)
	}
	if err != nil {
		return nil, err
	}
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make(Row, len(columns))
		for i, column := range columns {
			row[strings.ToLower(column)] = values[i].String
		}
		all = append(all, row)
	}
	slices.SortFunc(all, func(a, b Row) int { return cmp.Compare(a.number("id"), b.number("id")) })
	return all, rows.Err()
}

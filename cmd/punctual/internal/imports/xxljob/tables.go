package xxljob

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Tables are the rows that describe xxl-job's jobs.
type Tables struct{ Groups, Jobs []Row }

// Row holds columns by name, since releases add, drop and reorder them. NULL is empty.
type Row map[string]string

func (r Row) text(column string) string { return strings.TrimSpace(r[column]) }

func (r Row) number(column string) int64 {
	n, _ := strconv.ParseInt(r.text(column), 10, 64) // the column is an integer, or absent
	return n
}

// Read takes both tables as they are at one moment, in a transaction that cannot write.
func Read(ctx context.Context, source string) (Tables, error) {
	config, err := parseSource(source)
	if err != nil {
		return Tables{}, err
	}
	tables, err := read(ctx, config)
	const noSuchTable = 1146
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == noSuchTable {
		err = fmt.Errorf("it is not the database of xxl-job 2.2 to 3.4: %w", err)
	}
	if err != nil {
		return Tables{}, fmt.Errorf("reading %s at %s: %w", config.DBName, config.Addr, err)
	}
	return tables, nil
}

func read(ctx context.Context, config *mysql.Config) (tables Tables, _ error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return tables, err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return tables, err
	}
	defer func() { _ = tx.Rollback() }()
	if tables.Groups, err = readTable(ctx, tx, "xxl_job_group"); err != nil {
		return tables, err
	}
	tables.Jobs, err = readTable(ctx, tx, "xxl_job_info")
	return tables, err
}

func readTable(ctx context.Context, tx *sql.Tx, table string) (all []Row, _ error) {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+table+" ORDER BY id")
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
	return all, rows.Err()
}

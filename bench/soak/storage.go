package main

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/punctual/punctual/internal/pgtest"
)

// storage is a layer's database and its workers' folder.
type storage struct {
	dir, target, workers string
	server               *pgtest.Server // nil for SQLite
}

func newStorage() (*storage, error) {
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return nil, err
	}
	st := &storage{dir: dir, target: filepath.Join(dir, "db", "jobs.db"), workers: filepath.Join(dir, "workers")}
	if *postgres {
		if st.server, err = pgtest.New(); err == nil {
			st.target, err = st.server.NewDatabase()
		}
		if err != nil {
			return nil, errors.Join(err, st.close())
		}
	}
	return st, nil
}

func (st *storage) close() (err error) {
	if st.server != nil {
		err = st.server.Close()
	}
	return errors.Join(err, os.RemoveAll(st.dir))
}

// databaseSize includes SQLite's write-ahead log, but not PostgreSQL's.
func (st *storage) databaseSize() (size int64, err error) {
	if st.server == nil {
		return folderSize(filepath.Dir(st.target)), nil
	}
	db, err := sql.Open("pgx", st.target)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow("select pg_database_size(current_database())").Scan(&size)
	return size, err
}

// folderSize passes over files that go while it counts.
func folderSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

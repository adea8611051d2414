package sqlstore_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/punctual/punctual/jobs/sqlstore"
)

func ExampleStore_Locker() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := sqlstore.Open(ctx, filepath.Join(dir, "locks.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	locker := store.Locker() // for facade.WithLocker
	lock, err := locker.Lock(ctx, "settle")
	if err != nil {
		log.Fatal(err)
	}
	_, err = locker.Lock(ctx, "settle")
	fmt.Println(errors.Is(err, sqlstore.ErrLocked), lock.Unlock(ctx))
	// Output: true <nil>
}

package reload_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/reload"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func ExampleWatch() {
	dir, _ := os.MkdirTemp("", "reload")
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "limits.json")
	_ = os.WriteFile(path, []byte(`{"Players": 100}`), 0o600)
	clock := fakeclock.New(time.Now())
	s := facade.New(facade.WithClock(clock))
	defer s.Stop()

	type Limits struct{ Players int }
	limits, err := reload.Watch(s, path, 5*time.Second, func(data []byte) (l Limits, err error) {
		err = json.Unmarshal(data, &l)
		return l, err
	})
	if err != nil {
		log.Print(err)
		return
	}
	limits.OnChange(func(l Limits) { fmt.Println("now", l.Players) })
	fmt.Println("at first", limits.Get().Players)

	_ = os.WriteFile(path, []byte(`{"Players": 250}`), 0o600)
	clock.Advance(10 * time.Second)
	// Output:
	// at first 100
	// now 250
}

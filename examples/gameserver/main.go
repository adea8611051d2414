// Gameserver plays one day of a game on a fake clock: an hourly settlement, a
// daily reset, and buildings that can be called off. A real server would pass
// facade.New() to NewGame.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func main() {
	clock := fakeclock.New(time.Date(2027, 1, 1, 8, 15, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
	defer s.Stop()
	game, err := NewGame(s)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := game.BuildMine(); err != nil {
		log.Fatal(err)
	}
	for range 4 {
		game.DoQuest()
		clock.Advance(6 * time.Hour)
		fmt.Printf("%s %+v\n", clock.Now().Format("Mon 15:04"), game.State())
	}
}

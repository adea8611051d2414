package main

import (
	"errors"
	"sync"
	"time"

	"github.com/punctual/punctual/facade"
)

const (
	goldPerMine = 10
	dailyQuests = 3
	buildTime   = 90 * time.Minute
)

// State is what a player has.
type State struct{ Gold, Mines, Quests int }

// Game pays out hourly, resets quests daily, and builds mines after a delay.
type Game struct {
	schedule *facade.Schedule

	mu    sync.Mutex
	state State
}

// NewGame starts a game on the schedule.
func NewGame(s *facade.Schedule) (*Game, error) {
	g := &Game{schedule: s, state: State{Mines: 1, Quests: dailyQuests}}
	// RunAllMissed, because an hour that the server slept through is still owed.
	_, settleErr := s.AddEveryHour(g.update(func(p *State) { p.Gold += goldPerMine * p.Mines }),
		facade.Name("settlement"), facade.RunAllMissed())
	_, resetErr := s.AddFixedHour(0, g.update(func(p *State) { p.Quests = dailyQuests }), facade.Name("daily reset"))
	return g, errors.Join(settleErr, resetErr)
}

// BuildMine starts work on a mine. Cancel the handle to call it off.
func (g *Game) BuildMine() (*facade.Handle, error) {
	return g.schedule.AddDelay(buildTime, g.update(func(p *State) { p.Mines++ }))
}

// DoQuest uses up one of the day's quests.
func (g *Game) DoQuest() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state.Quests = max(g.state.Quests-1, 0)
}

// State returns what the player has now.
func (g *Game) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

func (g *Game) update(change func(*State)) facade.Task {
	return facade.Func(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		change(&g.state)
	})
}

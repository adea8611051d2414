package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/timeutil/fakeclock"
)

func TestGame(t *testing.T) {
	clock := fakeclock.New(time.Date(2027, 1, 1, 20, 15, 0, 0, time.UTC))
	s := facade.New(facade.WithClock(clock), facade.WithLocation(time.UTC))
	defer s.Stop()
	game, err := NewGame(s)
	require.NoError(t, err)

	built, err := game.BuildMine()
	require.NoError(t, err)
	calledOff, err := game.BuildMine()
	require.NoError(t, err)
	game.DoQuest()

	clock.Advance(time.Hour)
	assert.True(t, calledOff.Cancel())
	assert.Equal(t, State{Gold: 10, Mines: 1, Quests: 2}, game.State())

	clock.Advance(3 * time.Hour)
	assert.False(t, built.Cancel(), "too late")
	assert.Equal(t, State{Gold: 70, Mines: 2, Quests: 3}, game.State())

	clock.Jump(5 * time.Hour) // the machine was suspended
	assert.Equal(t, 170, game.State().Gold)
}

func Example() {
	main()
	// Output:
	// Fri 14:15 {Gold:110 Mines:2 Quests:2}
	// Fri 20:15 {Gold:230 Mines:2 Quests:1}
	// Sat 02:15 {Gold:350 Mines:2 Quests:3}
	// Sat 08:15 {Gold:470 Mines:2 Quests:2}
}

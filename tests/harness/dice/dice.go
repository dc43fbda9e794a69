// Package dice makes the choices of a seeded run. A change to how it draws changes what every seed does.
package dice

import "math/rand/v2"

// Dice is a seeded source of choices.
type Dice struct{ *rand.Rand }

// New returns dice whose draws are fixed by seed and stream.
func New(seed, stream uint64) Dice { return Dice{rand.New(rand.NewPCG(seed, stream))} }

// Chance is true so many times in so many.
func (d Dice) Chance(times, in int) bool { return d.IntN(in) < times }

// Pick returns one of choices.
func Pick[T any](d Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

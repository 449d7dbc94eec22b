// Package generate writes seeded playbooks for property tests.
package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Obj is a mapping of a playbook.
type Obj = map[string]any

// Dice makes the choices for one project, and keeps its files.
type Dice struct {
	*rand.Rand
	Files map[string]string
	names int
}

// NewDice returns the dice for a seed. Each kind of project has a stream of its own.
func NewDice(seed, stream uint64) *Dice {
	return &Dice{Rand: rand.New(rand.NewPCG(seed, stream)), Files: map[string]string{}}
}

// Chance is true that many times in a hundred.
func (d *Dice) Chance(percent int) bool { return d.IntN(100) < percent }

// Pick returns one of the choices.
func Pick[T any](d *Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Name returns a name that has not been used.
func (d *Dice) Name(prefix string) string {
	d.names++
	return fmt.Sprint(prefix, d.names)
}

// Save adds a file. Each value has a line of its own.
func (d *Dice) Save(path string, content any) {
	text, _ := json.MarshalIndent(content, "", " ") // maps, lists and scalars always encode
	d.Files[path] = string(text) + "\n"
}

// Write lays out files under a folder.
func Write(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// option is a keyword that a play or task may be given.
type option struct {
	key   string
	value any
}

func (d *Dice) sprinkle(on Obj, percent int, options ...option) {
	for _, o := range options {
		if d.Chance(percent) {
			on[o.key] = o.value
		}
	}
}

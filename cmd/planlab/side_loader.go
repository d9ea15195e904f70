package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/planlab/planlab/diff"
	"github.com/planlab/planlab/engine"
	"github.com/planlab/planlab/engine/registry"
	"github.com/planlab/planlab/sql"
	"github.com/planlab/planlab/table"
)

var sideLabels = [2]string{"left", "right"}

// tablePrefix marks an operand as the name of a table, where it could also be a path.
const tablePrefix = "table:"

// tableName matches an optionally qualified name, whose parts may be quoted.
var tableName = regexp.MustCompile(`^(([\pL_][\pL\pN_$]*|"([^"]|"")+"|\x60([^\x60]|\x60\x60)+\x60)(\.|$))+$`)

// sideLoader loads the two operands of diff, and owns the engines that only one of them uses.
type sideLoader struct {
	*workspace
	// sharedSession is that of the workspace's engine. The second script sees the objects of the first, and may redefine them.
	sharedSession *sql.Session
	engines       []engine.Engine
}

func (l *sideLoader) closeEngines() (err error) {
	for _, e := range l.engines {
		err = errors.Join(err, e.Close())
	}
	return err
}

// loadSides loads the inline scripts, and then args. A single operand is loaded for both sides. engineNames may have empty entries.
func (l *sideLoader) loadSides(args []string, engineNames [2]string) ([]diff.Side, error) {
	l.sharedSession = l.newSession()
	sides := make([]diff.Side, 2)
	for i := range sides {
		session, err := l.openSession(&sides[i], engineNames[i])
		if err != nil {
			return nil, fmt.Errorf("--%s-engine: %w", sideLabels[i], err)
		}
		if index := min(i, len(l.inlineScripts)+len(args)-1); index < len(l.inlineScripts) {
			sides[i].Name = fmt.Sprint("query ", index+1)
			sides[i].Query, err = session.OneQuery(sql.Source{File: sides[i].Name, Text: l.inlineScripts[index]})
		} else {
			err = l.loadArgument(&sides[i], session, args[index-len(l.inlineScripts)])
		}
		switch {
		case err != nil && sides[i].Engine != nil:
			return nil, fmt.Errorf("%s side: %w", sideLabels[i], err)
		case err != nil:
			return nil, err
		case sides[i].Engine != nil:
			sides[i].Name += " in " + sides[i].Engine.Info().String()
		}
	}
	if sides[0].Name == sides[1].Name && l.engines != nil {
		for i, label := range sideLabels {
			sides[i].Name += " (" + label + ")"
		}
	}
	return sides, nil
}

// openSession opens the engine called name for side, and returns a session in it. For an empty name it returns the shared session.
func (l *sideLoader) openSession(side *diff.Side, name string) (*sql.Session, error) {
	if name == "" {
		return l.sharedSession, nil
	}
	own, flags := *l.workspace, registry.Flags{Engine: name, Timeout: l.Timeout}
	var err error
	if own.engine, own.dialect, err = flags.Open(l.ctx); err != nil {
		return nil, err
	}
	side.Engine, l.engines = own.engine, append(l.engines, own.engine)
	return own.newSession(), nil
}

// loadArgument loads a table file, a script, or a table of session.
func (l *sideLoader) loadArgument(side *diff.Side, session *sql.Session, argument string) (err error) {
	name, hasPrefix := strings.CutPrefix(argument, tablePrefix)
	_, statErr := os.Stat(argument)
	isFile, isScript := table.IsTable(argument), strings.HasSuffix(strings.ToLower(argument), ".sql")
	side.Name = argument
	switch isName := tableName.MatchString(name); {
	case hasPrefix && !isName:
		return fmt.Errorf("%s must be followed by a table's name, got %q", tablePrefix, name)
	case hasPrefix, isName && statErr != nil && !isFile && !isScript:
		side.Name = name
		if side.Query, err = session.OneQuery(sql.Source{File: name, Text: "SELECT * FROM " + name}); err != nil && !hasPrefix {
			return fmt.Errorf("there is no file %s, and as a table: %w", name, err)
		}
		return err
	case isFile && side.Engine != nil:
		return fmt.Errorf("%s is a file, which has no engine; write %s%[1]s for a table, and note that -e scripts are the first sides", argument, tablePrefix)
	case isFile:
		side.Table, err = table.Open(argument, l.tableOptions, l.dialect, nil)
		return err
	}
	script, err := readScript(argument)
	if err == nil {
		side.Name = script.File
		side.Query, err = session.OneQuery(script)
	}
	return err
}

package subprocess

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/planlab/planlab/logical/dialect"
)

//go:embed bridge.py
var bridge string

// NewPythonDriver returns a Driver for the engine of family that is installed in the interpreter python.
// database, if not empty, is the path of a database file, which is opened read-only.
func NewPythonDriver(family dialect.Family, python, database string) (d Driver, err error) {
	if python, err = exec.LookPath(python); err == nil {
		python, err = filepath.Abs(python)
	}
	if err == nil && database != "" {
		database, err = filepath.Abs(database)
	}
	if err != nil {
		return d, fmt.Errorf("--python: %w", err)
	}
	args := []string{python, "-c", bridge, dialect.Of(family).Name, database}
	return Driver{Family: family, Args: args, Local: true, Env: []string{"TZ=UTC"}}, nil
}

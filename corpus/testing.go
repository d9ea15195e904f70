package corpus

import (
	"path/filepath"
	"testing"

	"github.com/planlab/planlab/engine"
)

// Test replays each file under directory as a subtest. A file with no record that applies to e is skipped, and t fails
// if all files are skipped.
func Test(t *testing.T, e engine.Engine, directory string) {
	t.Helper()
	paths, err := FindFiles(directory)
	if err != nil {
		t.Fatal(err)
	}
	skipped := 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := Read(path)
			ran := false
			if err == nil {
				err = file.Replay(t.Context(), e, nil, func(r Result) {
					ran = ran || r.Status != Skipped && r.Status != Unsupported
					switch r.Status {
					case Failed:
						t.Errorf("%s:%d: %s", r.File, r.Line, r.Message)
					case Known, Fixed, Unsupported:
						t.Logf("%s:%d: %s: %s", r.File, r.Line, r.Status, r.Message)
					}
				})
			}
			if err != nil {
				t.Fatal(err)
			}
			if !ran {
				skipped++
				t.Skip("no record applies to ", e.Info())
			}
		})
	}
	if skipped == len(paths) {
		t.Errorf("no record in directory %s applies to engine %s", directory, e.Info())
	}
}
